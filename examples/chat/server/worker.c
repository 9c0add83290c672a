#include "server/worker.h"

#include "common/system.h"
#include "server/connection.h"
#include "server/feed.h"
#include "server/hints.h"
#include "server/journal.h"
#include "server/presence.h"
#include "server/roster.h"
#include "store/nodes.h"
#include "store/schema.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SWEEP_PERIOD (600 * COAX_SECOND)
#define LAST_CALL (100 * COAX_MILLISECOND)

static co_async int beat(struct worker *worker) {
    coax_ticker ticker = {.period_ns = worker->server->options.heartbeat_seconds * COAX_SECOND};
    for (;;) {
        co_try co_await coax_tick(&ticker);
        co_for (struct connection *connection, all_connections(worker)) ping_if_silent(connection);
    }
}

static co_async int drain_when_stopping(struct worker *worker) {
    co_try co_await coax_event_wait(&worker->loop->stopping);
    co_try co_await coax_sleep(LAST_CALL); /* for requests that are on their way */
    worker->is_draining = true;
    co_for (struct connection *connection, all_connections(worker)) end_if_drained(connection);
    return 0;
}

/* What has expired counts for nothing anyway, so a failure can wait for the next round. */
static co_async int sweep(struct worker *worker) {
    for (;;) {
        co_await store_remove_expired(worker->db);
        co_await store_remove_nodes(worker->db, wall_clock() - SWEEP_PERIOD / COAX_MILLISECOND);
        co_try co_await coax_sleep(SWEEP_PERIOD);
    }
}

/* malloc keeps the memory of a burst unless it is asked for it. */
static co_async int give_memory_back(void) {
    for (;;) {
        co_try co_await coax_sleep(COAX_SECOND / 2);
        malloc_trim(0);
    }
}

static void announce_if_last(struct server *server) {
    if (++server->workers_ready < server->options.threads) return;
    printf("listening on %s\n", server->address.text);
    fflush(stdout);
}

static co_async int work(struct worker *worker) {
    co_try co_await feed_start(worker);
    int result;
    co_scope {
        co_spawn journal_run(worker);
        co_spawn presence_run(worker);
        co_spawn beat(worker);
        co_spawn drain_when_stopping(worker);
        if (worker->server->options.redis) co_spawn hints_run(worker);
        if (worker->loop->index == 0) co_spawn sweep(worker);
        if (worker->loop->index == 0) co_spawn give_memory_back();
        announce_if_last(worker->server);
        result = co_await coax_serve_loop(worker->loop, worker);
        coax_cancel(co_this_scope);
    }
    return result;
}

co_async int run_worker(coax_server_loop *loop, void *data) {
    struct server *server = data;
    struct worker *worker = memset(allocate(sizeof *worker), 0, sizeof *worker);
    co_defer free(worker);
    server->workers[loop->index] = worker;
    worker->server = server;
    worker->loop = loop;
    STAILQ_INIT(&worker->journal.queue);
    for (size_t i = 0; i < ORIGIN_GROUPS; i++) worker->hashing_turns[i].permits = server->hashers;

    size_t pool_size = server->options.db_connections / server->options.threads;
    co_try co_await store_open(&worker->db, server->options.db, pool_size);
    co_defer co_await coax_sql_close(worker->db);
    return co_await work(worker);
}
