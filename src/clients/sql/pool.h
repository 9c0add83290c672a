/* The pool: connections, the queue of calls that wait for one, and the tasks that look after both.
 * A connection is idle, or has one owner: a caller, a batch, or a task that opens or restores it.
 */
#ifndef COAX_SQL_POOL_H
#define COAX_SQL_POOL_H

#include "clients/common/back_off.h"
#include "clients/sql/classify.h"
#include "clients/sql/driver.h"
#include "clients/sql/durations.h"

#include <pthread.h>
#include <sys/queue.h>

struct sql_connection {
    struct sql_connection *next_idle;
    struct sql_pool *pool;
    void *state; /* the driver's */
    struct sql_rows rows;
    int64_t idle_since;
    bool is_leased;      /* by a session, transaction or stream */
    bool is_unsettled;   /* a statement is unfinished */
    bool is_changed;     /* it needs a reset */
    bool changed_schema; /* since it left the pool */
    bool is_broken;
    bool is_retired; /* its session may go on, but nobody else gets it */
};

/* A call that needs a connection, or its turn on one. It lives in the caller's frame. */
struct sql_request {
    TAILQ_ENTRY(sql_request) in_queue;
    bool is_queued;
    coax_waitlist caller; /* empty once it has been woken or cancelled */
    coax_scope *queueing; /* its deadline holds only in the queue */
    coax_sql_error *error;
    struct sql_connection *connection; /* once granted */

    /* Of a plain query. Without a statement, the connection is leased. */
    struct sql_statement *statement;
    enum sql_kind kind;
    uint32_t hash;
    coax_sql_result *result;
    struct sql_batch *batch;
    size_t place; /* in the batch */
};

struct sql_pool {
    const struct sql_driver *driver;
    char *url;
    coax_sql_options options;
    unsigned schema_version;

    struct sql_connection *idle; /* the most recently used first */
    size_t size;                 /* counts those being opened and closed */
    size_t opening, leased;

    TAILQ_HEAD(, sql_request) queue;
    size_t waiting, batched; /* calls in the queue, and in batches */

    struct back_off back_off;
    coax_sql_error connect_error;

    int64_t last_release; /* when a connection last became idle */
    struct sql_durations durations;

    pthread_t thread;
    coax_scope *tasks;
    size_t users; /* calls, sessions and transactions */
    bool is_closing;
    coax_event has_started, is_unused, has_ended;
};

/* Opens the first connection and starts the pool's tasks. The driver, URL and options are set. */
co_async int coax__sql_start_pool(struct sql_pool *pool, coax_sql_error *error);
co_async void coax__sql_stop_pool(struct sql_pool *pool);

/* Returns 0, or -EINVAL on another loop than the pool's. */
int coax__sql_check_thread(const struct sql_pool *pool, coax_sql_error *error);

/* Returns 0 with request->connection set; or, without it, an error or the request's result from a
 * batch. The caller must be one of the pool's users. */
co_async int coax__sql_request(struct sql_pool *pool, struct sql_request *request);

/* Takes a request out of the queue. Returns whether its caller still waits. */
bool coax__sql_dequeue(struct sql_pool *pool, struct sql_request *request);

/* Puts one back, at the head. */
void coax__sql_requeue(struct sql_pool *pool, struct sql_request *request);

/* Serves the queue from the idle connections, and opens more if it may. */
void coax__sql_dispatch(struct sql_pool *pool);

void coax__sql_drop_user(struct sql_pool *pool);

/* Gives a connection back, in any state. What it needs before its next use happens behind the
 * caller's back. */
void coax__sql_release(struct sql_connection *connection);

/* The same, but rolls back and resets it first, unless a statement is unfinished. */
co_async void coax__sql_restore_and_release(struct sql_connection *connection);

/* The driver's calls, noting what they leave the connection in need of. */
co_async int coax__sql_execute(struct sql_connection *connection, struct sql_statement statement,
                               enum sql_kind kind, coax_sql_error *error);
co_async int coax__sql_fetch(struct sql_connection *connection, coax_sql_error *error);
co_async int coax__sql_settle(struct sql_connection *connection, bool keep_transaction);

/* Runs a statement of the pool's own, such as COMMIT. */
co_async int coax__sql_control(struct sql_connection *connection, const char *text,
                               coax_sql_error *error);

#endif
