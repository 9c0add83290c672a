/* The calls on one session or transaction take turns, in the order in which they began.
 *
 * After a failed statement PostgreSQL refuses the rest of a transaction, while MySQL and SQLite go
 * on, or have rolled it back and would commit each later statement alone. The first rule is the
 * safe one, so it is applied here to all three.
 *
 * The calls on a transaction thus wait for each other and fail together in any case. So reads and
 * writes that wait in a row lose nothing by taking one turn, as a batch. */
#include "clients/sql/batch.h"
#include "clients/sql/handle.h"

#include <errno.h>

int coax__sql_note_failure(coax_sql *db, int status) {
    if (status < 0 && db->kind == SQL_TRANSACTION) db->has_failed = true;
    return status;
}

static int fail_as_doomed(coax_sql_error *error) {
    return coax__sql_fail(error, -COAX_ESQL, "25P02",
                          "an earlier statement failed, so the transaction can only roll back");
}

/* Returns whether its caller still waits. */
static bool dequeue(coax_sql *db, struct sql_request *request) {
    TAILQ_REMOVE(&db->queue, request, in_queue);
    request->is_queued = false;
    if (coax_has_waiters(&request->caller)) return true;
    coax__sql_note_failure(db, -ECANCELED);
    return false;
}

static co_async void run_batch(coax_sql *db, struct sql_batch *batch) {
    struct sql_connection *connection = db->connection;
    int status = co_await coax__sql_run_batch(batch);
    connection->is_unsettled = coax__sql_is_cancellation(status);
    connection->is_broken = status < 0 && !connection->is_unsettled;
    coax_sql_error error;
    status = connection->is_broken ? coax__sql_fail_lost(&error) : fail_as_doomed(&error);
    coax__sql_end_batch(batch, status, &error);
    coax__sql_end_turn(db, 0);
}

static bool can_join_batch(const struct sql_request *request) {
    return request && request->statement && !request->statement->is_large &&
           coax__sql_is_plain(request->kind);
}

static bool start_batch(coax_sql *db) {
    const struct sql_connection *connection = db->connection;
    struct sql_request *request = TAILQ_FIRST(&db->queue);
    if (db->kind != SQL_TRANSACTION || !db->pool->driver->execute_batch || db->has_failed ||
        db->busy_with || !connection || connection->is_unsettled || connection->is_broken ||
        !can_join_batch(request) || !can_join_batch(TAILQ_NEXT(request, in_queue)))
        return false;
    struct sql_batch *batch = coax__sql_new_batch(db->connection, SQL_BATCH_MAX, &db->has_failed);
    if (!batch) return false;
    for (; can_join_batch(request) && batch->size < SQL_BATCH_MAX;
         request = TAILQ_FIRST(&db->queue))
        if (dequeue(db, request)) coax__sql_join_batch(batch, request);
    coax_start(db->pool->tasks, co_task(run_batch(db, batch)));
    return true;
}

int coax__sql_end_turn(coax_sql *db, int status) {
    coax__sql_note_failure(db, status);
    for (struct sql_request *next; (next = TAILQ_FIRST(&db->queue));) {
        if (start_batch(db)) return status;
        if (dequeue(db, next) && coax_wake_one(&next->caller, SQL_HAS_TURN)) return status;
    }
    db->is_turn_taken = false;
    return status;
}

co_async int coax__sql_await_turn(coax_sql *db, struct sql_request *request) {
    co_try coax__sql_note_failure(db, coax_cancelled());
    if (!db->is_turn_taken) {
        db->is_turn_taken = true;
        return SQL_HAS_TURN;
    }
    TAILQ_INSERT_TAIL(&db->queue, request, in_queue);
    request->is_queued = true;
    int status = co_await coax_wait(&request->caller, NULL);
    if (request->is_queued) dequeue(db, request);
    if (request->batch) coax__sql_leave_batch(request);
    return status;
}

/* MySQL commits at a CREATE or ALTER. What follows must not commit by itself. */
static co_async int begin_again_if_ended(coax_sql *db, coax_sql_error *error) {
    struct sql_connection *connection = db->connection;
    const struct sql_driver *driver = db->pool->driver;
    if (!db->depth || !connection->is_changed || driver->in_transaction(connection->state))
        return 0;
    return co_await coax__sql_control(connection, driver->begin, error);
}

co_async int coax__sql_ready_connection(coax_sql *db, coax_sql_error *error) {
    co_try co_await coax_checkpoint();
    if (!db->connection)
        return coax__sql_fail(error, -EINVAL, "25000", "the transaction is already over");
    if (db->busy_with)
        return coax__sql_fail(error, -EBUSY, "HY010", "the connection is busy with %s",
                              db->busy_with);
    if (db->has_failed && !db->connection->is_broken) return fail_as_doomed(error);
    bool keep_transaction = db->pool->driver->in_transaction(db->connection->state);
    if (co_await coax__sql_settle(db->connection, keep_transaction || db->depth) == 0)
        return co_await begin_again_if_ended(db, error);
    co_try coax_cancelled();
    return coax__sql_fail_lost(error);
}

co_async int coax__sql_take_turn(coax_sql *db, coax_sql_error *error) {
    struct sql_request request = {0};
    co_try co_await coax__sql_await_turn(db, &request);
    int status = co_await coax__sql_ready_connection(db, error);
    return status < 0 ? coax__sql_end_turn(db, status) : 0;
}
