/* Who gets which connection, and when one is opened, restored or closed.
 *
 * Calls wait in one queue, whose head is always served first. Nothing is ever sent behind a call
 * that is already under way: a connection takes new work only when it is idle. */
#include "clients/sql/pool.h"

#include "clients/sql/batch.h"
#include "clients/sql/sharing.h"

#include <errno.h>
#include <stdlib.h>

#define BACK_OFF_MIN (20 * COAX_MILLISECOND)

/* Closing */

static co_async void close_connection(struct sql_connection *connection) {
    struct sql_pool *pool = connection->pool;
    co_shield { co_await pool->driver->close(connection->state); }
    free(connection);
    pool->size--;
    coax__sql_dispatch(pool);
}

static void discard(struct sql_connection *connection) {
    coax_start(connection->pool->tasks, co_task(close_connection(connection)));
}

static struct sql_connection *pop(struct sql_connection **list) {
    struct sql_connection *first = *list;
    *list = first->next_idle;
    return first;
}

static struct sql_connection *take_idle(struct sql_pool *pool) {
    while (pool->idle) {
        struct sql_connection *connection = pop(&pool->idle);
        if (pool->driver->is_alive(connection->state)) return connection;
        discard(connection);
    }
    return NULL;
}

static void make_idle(struct sql_connection *connection) {
    connection->idle_since = connection->pool->last_release = coax_now();
    connection->next_idle = connection->pool->idle;
    connection->pool->idle = connection;
}

/* Spares the most recently used. */
static co_async int close_unused(struct sql_pool *pool) {
    for (;;) {
        co_try co_await coax_sleep(pool->options.idle_timeout_ns / 2);
        int64_t cutoff = coax_now() - pool->options.idle_timeout_ns;
        for (struct sql_connection *kept = pool->idle; kept; kept = kept->next_idle)
            while (kept->next_idle && kept->next_idle->idle_since < cutoff)
                discard(pop(&kept->next_idle));
    }
}

/* Giving back */

static bool needs_restoring(struct sql_connection *connection) {
    const struct sql_driver *driver = connection->pool->driver;
    return connection->is_unsettled || (connection->is_changed && driver->reset) ||
           driver->in_transaction(connection->state);
}

static co_async int restore(struct sql_connection *connection) {
    const struct sql_driver *driver = connection->pool->driver;
    coax_sql_error ignored;
    co_try co_await coax__sql_settle(connection, false);
    if (driver->in_transaction(connection->state))
        co_try co_await coax__sql_control(connection, "ROLLBACK", &ignored);
    if (connection->is_changed && driver->reset) co_try co_await driver->reset(connection->state);
    connection->is_changed = false;
    return 0;
}

/* Shielded, so that a pool which is closed at once still stops the server's work. */
static co_async void restore_or_break(struct sql_connection *connection) {
    co_shield {
        co_timeout (connection->pool->options.connect_timeout_ns) {
            if (co_await restore(connection) < 0 || needs_restoring(connection))
                connection->is_broken = true;
        }
    }
}

static co_async void restore_and_release(struct sql_connection *connection) {
    if (!connection->is_broken && needs_restoring(connection))
        co_await restore_or_break(connection);
    coax__sql_release(connection);
}

co_async void coax__sql_restore_and_release(struct sql_connection *connection) {
    if (connection->is_unsettled) coax__sql_release(connection);
    else co_await restore_and_release(connection);
}

void coax__sql_release(struct sql_connection *connection) {
    struct sql_pool *pool = connection->pool;
    pool->leased -= connection->is_leased;
    pool->schema_version += connection->changed_schema;
    connection->is_leased = connection->changed_schema = false;
    if (connection->is_broken || (connection->is_retired && !needs_restoring(connection))) {
        discard(connection);
    } else if (needs_restoring(connection)) {
        coax_start(pool->tasks, co_task(restore_and_release(connection)));
    } else {
        make_idle(connection);
        coax__sql_dispatch(pool);
    }
}

/* Opening */

static co_async int open_connection(struct sql_pool *pool, coax_sql_error *error) {
    struct sql_connection *connection = calloc(1, sizeof *connection);
    if (!connection) return coax__sql_fail(error, -ENOMEM, "HY001", "out of memory");
    connection->pool = pool;
    int64_t start = coax_now();
    int status;
    co_timeout (pool->options.connect_timeout_ns) {
        status = co_await pool->driver->connect(&connection->state, pool->url, error);
    } else {
        if (status < 0)
            status =
                coax__sql_fail(error, -ENOTCONN, "08001", "timed out connecting to the server");
    }
    if (status < 0) {
        free(connection);
        return status;
    }
    coax__sql_note_round_trip(&pool->durations, coax_now() - start);
    make_idle(connection);
    return 0;
}

static void fail_queue(struct sql_pool *pool, int status, const coax_sql_error *error) {
    for (struct sql_request *request; (request = TAILQ_FIRST(&pool->queue));) {
        if (!coax__sql_dequeue(pool, request)) continue;
        *request->error = *error;
        coax_wake_one(&request->caller, status);
    }
}

static co_async void add_connection(struct sql_pool *pool) {
    coax_sql_error error;
    bool is_wanted = co_await coax_sleep_until(pool->back_off.retry_at) == 0 && pool->waiting;
    int status = is_wanted ? co_await open_connection(pool, &error) : -ECANCELED;
    pool->opening--;
    if (status < 0) pool->size--;
    if (status == 0) {
        pool->back_off = (struct back_off){0};
    } else if (status != -ECANCELED) {
        pool->connect_error = error;
        back_off(&pool->back_off, BACK_OFF_MIN);
        /* Waiting does not mend a wrong password. */
        if (status == -EACCES && pool->size == pool->opening) fail_queue(pool, status, &error);
    }
    coax__sql_dispatch(pool);
}

/* While the server is down, one attempt at a time probes it. */
static bool should_grow(const struct sql_pool *pool) {
    return pool->waiting > pool->opening && pool->size < pool->options.connections_max &&
           !(pool->back_off.pause && pool->opening);
}

static void grow(struct sql_pool *pool) {
    while (should_grow(pool)) {
        pool->size++;
        pool->opening++;
        coax_start(pool->tasks, co_task(add_connection(pool)));
    }
}

/* The queue */

bool coax__sql_dequeue(struct sql_pool *pool, struct sql_request *request) {
    TAILQ_REMOVE(&pool->queue, request, in_queue);
    pool->waiting--;
    request->is_queued = false;
    if (!coax_has_waiters(&request->caller)) return false;
    coax_set_deadline(request->queueing, COAX_NEVER);
    return true;
}

void coax__sql_requeue(struct sql_pool *pool, struct sql_request *request) {
    TAILQ_INSERT_HEAD(&pool->queue, request, in_queue);
    pool->waiting++;
    request->is_queued = true;
    coax_set_deadline(request->queueing, coax__later_by(coax_now(), pool->options.wait_timeout_ns));
}

static void grant(struct sql_request *request, struct sql_connection *connection) {
    request->connection = connection;
    connection->is_leased = !request->statement;
    connection->pool->leased += connection->is_leased;
}

void coax__sql_dispatch(struct sql_pool *pool) {
    for (struct sql_request *request; (request = TAILQ_FIRST(&pool->queue));) {
        if (!coax_has_waiters(&request->caller)) {
            coax__sql_dequeue(pool, request);
            continue;
        }
        struct sql_connection *connection = take_idle(pool);
        if (!connection) break;
        if (coax__sql_share(connection)) continue;
        coax__sql_dequeue(pool, request);
        grant(request, connection);
        coax_wake_one(&request->caller, 0);
    }
    grow(pool);
}

static int fail_closed(coax_sql_error *error) {
    return coax__sql_fail(error, -ENOTCONN, "08003", "the pool is closed");
}

static int fail_waiting(const struct sql_pool *pool, coax_sql_error *error) {
    if (pool->back_off.pause) {
        *error = pool->connect_error;
        return -ENOTCONN;
    }
    return coax__sql_fail(error, -ENOTCONN, "08001",
                          "timed out waiting for one of the pool's %zu connections",
                          pool->options.connections_max);
}

static co_async int wait_in_queue(struct sql_pool *pool, struct sql_request *request) {
    TAILQ_INSERT_TAIL(&pool->queue, request, in_queue);
    pool->waiting++;
    request->is_queued = true;
    grow(pool);
    int status = co_await coax_wait(&request->caller, NULL);
    if (request->is_queued) coax__sql_dequeue(pool, request);
    if (request->batch) coax__sql_leave_batch(request);
    return status;
}

co_async int coax__sql_request(struct sql_pool *pool, struct sql_request *request) {
    co_try co_await coax_checkpoint();
    if (pool->is_closing) return fail_closed(request->error);
    struct sql_connection *connection = take_idle(pool); /* there is none while others wait */
    if (connection) {
        grant(request, connection);
        return 0;
    }
    int status;
    co_timeout (pool->options.wait_timeout_ns) {
        request->queueing = co_this_scope;
        status = co_await wait_in_queue(pool, request);
    } else {
        if (status == -ETIMEDOUT) status = fail_waiting(pool, request->error);
    }
    return status;
}

/* The pool's life */

static co_async void keep(struct sql_pool *pool) {
    co_scope {
        pool->tasks = co_this_scope;
        coax_event_set(&pool->has_started);
        co_await close_unused(pool);
    }
    while (pool->idle) co_await close_connection(pop(&pool->idle));
    coax_event_set(&pool->has_ended);
}

co_async int coax__sql_start_pool(struct sql_pool *pool, coax_sql_error *error) {
    TAILQ_INIT(&pool->queue);
    pool->durations.round_trip = COAX_NEVER;
    pool->thread = pthread_self();
    co_try co_await open_connection(pool, error);
    pool->size = pool->users = 1;
    coax_detach(co_task(keep(pool)));
    co_shield { co_await coax_event_wait(&pool->has_started); }
    return 0;
}

int coax__sql_check_thread(const struct sql_pool *pool, coax_sql_error *error) {
    if (pthread_equal(pool->thread, pthread_self())) return 0;
    return coax__sql_fail(error, -EINVAL, "HY010", "a pool belongs to the loop that opened it");
}

void coax__sql_drop_user(struct sql_pool *pool) {
    if (!--pool->users) coax_event_set(&pool->is_unused);
}

co_async void coax__sql_stop_pool(struct sql_pool *pool) {
    coax_sql_error error;
    pool->is_closing = true;
    fail_queue(pool, fail_closed(&error), &error);
    coax__sql_drop_user(pool);
    co_shield {
        co_await coax_event_wait(&pool->is_unused);
        coax_cancel(pool->tasks);
        co_await coax_event_wait(&pool->has_ended);
    }
}
