#include "server/batch.h"

#include "common/system.h"
#include "server/feed.h"
#include "server/sessions.h"
#include "store/rooms.h"

#include <stdlib.h>
#include <string.h>

static co_async int judge(struct worker *worker, const struct write *write) {
    const struct entry *entry = write->entry;
    if (entry && entry->kind == ENTRY_LOGOUT) return ACCEPTED;
    if (!has_rights(write->connection)) return NOT_LOGGED_IN;
    if (!entry) return ACCEPTED;
    if (entry->kind == ENTRY_POST) {
        bool is_member = co_try co_await store_is_member(worker->db, entry->target, entry->sender);
        return is_member ? ACCEPTED : NOT_A_MEMBER;
    }
    if (is_online_here(worker, entry->target)) return ACCEPTED;
    return co_try co_await store_find_user(worker->db, entry->target, NULL) ? ACCEPTED
                                                                            : NO_SUCH_USER;
}

static bool has_same_route(const struct write *a, const struct write *b) {
    return a->connection == b->connection && a->entry && b->entry &&
           a->entry->kind == b->entry->kind && strcmp(a->entry->target, b->entry->target) == 0;
}

/* Writes in a row from one connection to one target get their verdict together. */
static co_async int judge_run(size_t index, void *data) {
    struct batch *batch = data;
    struct write **writes = batch->writes;
    if (index && has_same_route(writes[index - 1], writes[index])) return 0;
    int verdict = co_try co_await judge(batch->worker, writes[index]);
    do writes[index++]->result = verdict;
    while (index < batch->count && has_same_route(writes[index - 1], writes[index]));
    return 0;
}

struct changes {
    struct entry *entries[LOG_BATCH_MAX];
    struct ack acks[LOG_BATCH_MAX];
    size_t entry_count, ack_count;
};

static co_async int store(coax_sql *db, struct changes *changes) {
    coax_sql *transaction;
    co_try co_await coax_sql_begin(db, &transaction, NULL);
    co_defer co_await coax_sql_close(transaction);
    co_try co_await store_append(transaction, changes->entries, changes->entry_count);
    for (size_t i = 0; i < changes->entry_count; i++)
        if (changes->entries[i]->kind == ENTRY_LOGOUT)
            co_try co_await store_remove_token(transaction, changes->entries[i]->body);
    co_try co_await store_acks(transaction, changes->acks, changes->ack_count);
    return co_await coax_sql_commit(transaction, NULL);
}

co_async int batch_commit(struct batch batch) {
    struct worker *worker = batch.worker;
    co_try co_await feed_follow(worker); /* so that a logout on any server has taken effect */
    co_try co_await coax_run_jobs(batch.count, LOG_BATCH_MAX, judge_run, &batch);

    struct changes *changes = allocate(sizeof *changes);
    co_defer free(changes);
    changes->entry_count = changes->ack_count = 0;
    for (size_t i = 0; i < batch.count; i++) {
        const struct write *write = batch.writes[i];
        if (write->result != ACCEPTED) continue;
        if (write->entry) changes->entries[changes->entry_count++] = write->entry;
        if (write->ack)
            changes->acks[changes->ack_count++] = (struct ack){write->connection->name, write->ack};
    }
    if (!changes->entry_count && !changes->ack_count) return 0;

    co_try co_await coax_channel_send(worker->server->committing, 0);
    co_defer coax_channel_try_receive(worker->server->committing, &(char){0});
    return co_await store(worker->journal.writer, changes);
}
