#include "server/presence.h"

#include "common/system.h"
#include "server/roster.h"
#include "server/sessions.h"
#include "store/nodes.h"

#define LEASE (10 * COAX_SECOND)
#define RENEWAL_PERIOD (LEASE / 3)
#define GATHERING (100 * COAX_MILLISECOND)

static int64_t node_of(const struct worker *worker) {
    return worker->server->id + worker->loop->index;
}

void presence_note_change(struct worker *worker, const char *name) {
    json_object_set(worker->presence.changed, name, json_null());
    coax_event_set(&worker->presence.wake);
}

static co_async bool look_for(struct worker *worker, const char *name) {
    return is_online_here(worker, name);
}

co_async int presence_of(struct worker *worker, const char *name) {
    struct server *server = worker->server;
    bool is_online = false;
    for (int i = 0; i < server->options.threads && !is_online; i++)
        co_try co_await coax_run_on(worker->loop->loops, i,
                                    co_task(is_online = look_for(server->workers[i], name)));
    if (is_online) return 1;
    return co_await store_is_online_elsewhere(worker->db, name, server->id,
                                              server->id + server->options.threads - 1);
}

static co_async int renew_lease(struct worker *worker) {
    int64_t expires = wall_clock() + LEASE / COAX_MILLISECOND;
    if (co_try co_await store_renew_node(worker->db, node_of(worker), expires)) return 0;

    /* The node is new, or was away so long that it has been swept up. */
    co_for (struct connection *connection, all_connections(worker))
        if (connection->is_logged_in) presence_note_change(worker, connection->name);
    return co_await store_add_node(worker->db, node_of(worker), expires);
}

/* Stores those of the names that are online, or those that are not. */
static co_async int store_those(struct worker *worker, json_t *changed, bool is_online) {
    const char *names[PRESENCE_BATCH_MAX];
    for (void *next = json_object_iter(changed); next;) {
        size_t count = 0;
        for (; next && count < PRESENCE_BATCH_MAX; next = json_object_iter_next(changed, next)) {
            names[count] = json_object_iter_key(next);
            if (is_online_here(worker, names[count]) == is_online) count++;
        }
        co_try co_await store_set_presence(worker->db, node_of(worker), is_online, names, count);
    }
    return 0;
}

static co_async void store_changes(struct worker *worker) {
    json_t *changed = worker->presence.changed;
    co_defer json_decref(changed);
    worker->presence.changed = json_object();
    if (co_await store_those(worker, changed, true) < 0 ||
        co_await store_those(worker, changed, false) < 0)
        json_object_update(worker->presence.changed, changed);
}

co_async int presence_run(struct worker *worker) {
    worker->presence.changed = json_object();
    co_defer json_decref(worker->presence.changed);
    co_defer co_timeout (COAX_SECOND) { co_await store_renew_node(worker->db, node_of(worker), 0); }

    for (int64_t renewal = 0;;) {
        coax_event_clear(&worker->presence.wake);
        co_timeout (LEASE) {
            if (coax_now() >= renewal && co_await renew_lease(worker) == 0)
                renewal = coax_now() + RENEWAL_PERIOD;
            co_await store_changes(worker);
        }
        co_try co_await coax_sleep(GATHERING);
        co_timeout (renewal - coax_now()) { co_await coax_event_wait(&worker->presence.wake); }
    }
}
