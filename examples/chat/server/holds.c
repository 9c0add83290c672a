#include "server/holds.h"

#include "server/origins.h"

enum { HELD_MAX = 64 * 1024 * 1024 };

static struct holds *group_of(const struct connection *connection) {
    return &connection->worker->held.by[origin_group(connection->origin)];
}

static void evict_one(struct worker *worker) {
    struct holds *most = worker->held.by;
    for (struct holds *group = most; group < worker->held.by + ORIGIN_GROUPS; group++)
        if (group->size > most->size) most = group;
    struct hold *oldest = TAILQ_FIRST(&most->queue);
    hold_release(oldest);
    oldest->connection->is_evicted = true;
    coax_cancel(oldest->connection->scope);
}

void hold_raise(struct hold *hold, size_t size) {
    if (size <= UNCOUNTED_SIZE_MAX || size <= hold->size || hold->connection->is_evicted) return;
    struct worker *worker = hold->connection->worker;
    struct holds *group = group_of(hold->connection);
    if (!group->size) TAILQ_INIT(&group->queue);
    if (!hold->size) TAILQ_INSERT_TAIL(&group->queue, hold, in_group);
    group->size += size - hold->size;
    worker->held.size += size - hold->size;
    hold->size = size;
    while (worker->held.size > HELD_MAX) evict_one(worker);
}

void hold_release(struct hold *hold) {
    if (!hold->size) return;
    struct holds *group = group_of(hold->connection);
    TAILQ_REMOVE(&group->queue, hold, in_group);
    group->size -= hold->size;
    hold->connection->worker->held.size -= hold->size;
    hold->size = 0;
}
