/* A server answers a pipeline in order, so a call waits for those ahead of it. Three rules keep
 * that harmless:
 * 1. Only reads share. What has been sent cannot be called back, and a write must not go twice.
 * 2. Only statements that were quick when they last ran share.
 * 3. If one turns slow, those behind it go back to the queue, and their replies are dropped. They
 *    are then run read-only, in case a view hides a write. */
#include "clients/sql/batch.h"

#include "clients/sql/pool.h"
#include "clients/sql/rows.h"

#include <errno.h>
#include <stdlib.h>

#define QUICK_MARGIN (10 * COAX_MILLISECOND)
#define STALL_MARGIN (50 * COAX_MILLISECOND)

/* How many calls are looked at for each one that a batch may take. */
enum { REACH = 4 };

struct sql_batch {
    struct sql_connection *connection;
    coax_scope *scope; /* once it runs */
    int64_t last_answer;
    size_t size, waiting;
    size_t awaited; /* the place whose reply comes next */
    struct {
        struct sql_request *request; /* NULL once answered or cancelled */
        uint32_t hash;
    } calls[];
};

/* FNV-1a, but never 0, which marks an empty slot. */
uint32_t coax__sql_hash(const char *text) {
    uint32_t hash = 2166136261U;
    for (; *text; text++) hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash ? hash : 1;
}

void coax__sql_note_round_trip(struct sql_pool *pool, int64_t duration) {
    if (duration < pool->round_trip) pool->round_trip = duration;
}

void coax__sql_note_duration(struct sql_pool *pool, uint32_t hash, int64_t duration) {
    uint32_t *slot = &pool->quick[hash % SQL_QUICK_SLOTS];
    if (duration <= 2 * pool->round_trip + QUICK_MARGIN) *slot = hash;
    else if (*slot == hash) *slot = 0;
}

static bool can_share(const struct sql_pool *pool, const struct sql_request *request) {
    return request->kind == SQL_READ && !request->statement->is_large &&
           pool->quick[request->hash % SQL_QUICK_SLOTS] == request->hash;
}

size_t coax__sql_batch_size(const struct sql_batch *batch) { return batch->size; }

struct sql_rows *coax__sql_batch_expect(struct sql_batch *batch, size_t place) {
    batch->awaited = place;
    return &batch->connection->rows;
}

static struct sql_request *waiting_at(struct sql_batch *batch, size_t place) {
    struct sql_request *request = batch->calls[place].request;
    return request && coax_has_waiters(&request->caller) ? request : NULL;
}

const struct sql_statement *coax__sql_batch_statement(struct sql_batch *batch, size_t place) {
    struct sql_request *request = waiting_at(batch, place);
    if (!request) return NULL;
    request->statement->is_plain = true;
    request->statement->schema_version = batch->connection->pool->schema_version;
    return request->statement;
}

void coax__sql_leave_batch(struct sql_request *request) {
    struct sql_batch *batch = request->batch;
    batch->calls[request->place].request = NULL;
    request->batch = NULL;
    batch->connection->pool->batched--;
    if (--batch->waiting || !batch->scope) return;
    /* Replies that nobody wants are worth only so long a wait. */
    int64_t patience = batch->connection->pool->options.connect_timeout_ns;
    coax_set_deadline(batch->scope, coax__later_by(coax_now(), patience));
}

static void answer(struct sql_batch *batch, size_t place, int status, const coax_sql_error *error) {
    struct sql_request *request = waiting_at(batch, place);
    status = coax__sql_deliver(&batch->connection->rows, status, request ? request->result : NULL);
    if (request && status < 0) *request->error = *error;
    if (request) coax_wake_one(&request->caller, status);
    if (batch->calls[place].request) coax__sql_leave_batch(batch->calls[place].request);
}

void coax__sql_batch_answer(struct sql_batch *batch, size_t place, int status,
                            const coax_sql_error *error) {
    int64_t now = coax_now();
    coax__sql_note_duration(batch->connection->pool, batch->calls[place].hash,
                            now - batch->last_answer);
    batch->last_answer = now;
    answer(batch, place, status, error);
}

static void requeue_those_held_up(struct sql_batch *batch) {
    struct sql_pool *pool = batch->connection->pool;
    for (size_t place = batch->size; place--;) {
        struct sql_request *request = waiting_at(batch, place);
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
        int64_t patience = 2 * pool->round_trip + STALL_MARGIN;
        co_try co_await coax_sleep(patience);
        int64_t stalled_at = batch->last_answer + patience;
        bool has_room = pool->idle || pool->size < pool->options.connections_max;
        if (coax_now() > stalled_at && (has_room || pool->last_release > stalled_at))
            requeue_those_held_up(batch);
    }
}

static co_async void run_batch(struct sql_batch *batch) {
    struct sql_connection *connection = batch->connection;
    const struct sql_driver *driver = connection->pool->driver;
    batch->last_answer = coax_now();
    co_scope {
        batch->scope = co_this_scope;
        co_spawn watch_for_stall(batch);
        connection->is_broken = co_await driver->execute_batch(connection->state, batch) < 0;
        batch->scope = NULL;
        coax_cancel(co_this_scope);
    }
    coax_sql_error error;
    int lost = coax__sql_fail_lost(&error);
    for (size_t i = 0; i < batch->size; i++)
        if (batch->calls[i].request) answer(batch, i, lost, &error);
    free(batch);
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

bool coax__sql_start_batch(struct sql_connection *connection) {
    struct sql_pool *pool = connection->pool;
    struct sql_request *next = TAILQ_FIRST(&pool->queue);
    size_t share = fair_share(pool);
    if (!pool->driver->execute_batch || share < 2 || !can_share(pool, next)) return false;
    struct sql_batch *batch = malloc(sizeof *batch + share * sizeof batch->calls[0]);
    if (!batch) return false;
    *batch = (struct sql_batch){.connection = connection};
    for (size_t seen = 0; next && batch->size < share && seen < REACH * share; seen++) {
        struct sql_request *request = next;
        next = TAILQ_NEXT(request, in_queue);
        if (!can_share(pool, request) || !coax__sql_dequeue(pool, request)) continue;
        request->batch = batch;
        request->place = batch->size++;
        batch->calls[request->place].request = request;
        batch->calls[request->place].hash = request->hash;
    }
    batch->waiting = batch->size;
    pool->batched += batch->size;
    coax_start(pool->tasks, co_task(run_batch(batch)));
    return true;
}
