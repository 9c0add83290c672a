/* A server answers a pipeline in order, so a call waits for those ahead of it. Three rules keep
 * that harmless:
 * 1. Only reads share. What has been sent cannot be called back, and a write must not go twice. So
 *    it would be stuck behind one that waits for a lock, which its own task may hold.
 * 2. Only statements that were quick when they last ran share.
 * 3. If one turns slow, those behind it go back to the queue, and their replies are dropped. They
 *    are then run read-only, in case a view hides a write. */
#include "clients/sql/sharing.h"

#include "clients/sql/batch.h"

#define STALL_MARGIN (50 * COAX_MILLISECOND)

/* How many calls are looked at for each one that a batch may take. */
enum { REACH = 4 };

static bool can_share(const struct sql_pool *pool, const struct sql_request *request) {
    return request->kind == SQL_READ && !request->statement->is_large &&
           coax__sql_was_quick(&pool->durations, request->hash);
}

static void requeue_those_held_up(struct sql_batch *batch) {
    struct sql_pool *pool = batch->connection->pool;
    for (size_t place = batch->size; place--;) {
        struct sql_request *request = coax__sql_waiting_at(batch, place);
        if (!request || place == batch->awaited) continue;
        coax__sql_leave_batch(request);
        request->statement->is_read_only = true;
        coax__sql_requeue(pool, request);
    }
    coax__sql_dispatch(pool);
}

/* If the whole server is slow, sending it more would only make that worse. */
static co_async int watch_for_stall(struct sql_batch *batch) {
    struct sql_pool *pool = batch->connection->pool;
    for (;;) {
        int64_t patience = 2 * pool->durations.round_trip + STALL_MARGIN;
        co_try co_await coax_sleep(patience);
        int64_t stalled_at = batch->last_answer + patience;
        bool has_room = pool->idle || pool->size < pool->options.connections_max;
        if (coax_now() > stalled_at && (has_room || pool->last_release > stalled_at))
            requeue_those_held_up(batch);
    }
}

static co_async void run_batch(struct sql_batch *batch) {
    struct sql_connection *connection = batch->connection;
    co_scope {
        co_spawn watch_for_stall(batch);
        connection->is_broken = co_await coax__sql_run_batch(batch) < 0;
        coax_cancel(co_this_scope);
    }
    coax_sql_error error;
    coax__sql_end_batch(batch, coax__sql_fail_lost(&error), &error);
    coax__sql_release(connection);
}

/* An even share of all the calls, those under way included, among the connections that serve plain
 * queries. Calls for which a connection is being opened are left to it. */
static size_t fair_share(const struct sql_pool *pool) {
    if (pool->waiting <= pool->opening + 1) return 1;
    size_t share = (pool->waiting + pool->batched) / (pool->size - pool->leased);
    if (share > pool->waiting - pool->opening) share = pool->waiting - pool->opening;
    return share < SQL_BATCH_MAX ? share : SQL_BATCH_MAX;
}

bool coax__sql_share(struct sql_connection *connection) {
    struct sql_pool *pool = connection->pool;
    struct sql_request *next = TAILQ_FIRST(&pool->queue);
    size_t share = fair_share(pool);
    if (!pool->driver->execute_batch || share < 2 || !can_share(pool, next)) return false;
    struct sql_batch *batch = coax__sql_new_batch(connection, share, NULL);
    if (!batch) return false;
    for (size_t seen = 0; next && batch->size < share && seen < REACH * share; seen++) {
        struct sql_request *request = next;
        next = TAILQ_NEXT(request, in_queue);
        if (can_share(pool, request) && coax__sql_dequeue(pool, request))
            coax__sql_join_batch(batch, request);
    }
    coax_start(pool->tasks, co_task(run_batch(batch)));
    return true;
}
