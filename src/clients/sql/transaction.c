/* Beginning and ending sessions and transactions. */
#include "clients/sql/handle.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Beginning */

static coax_sql *new_handle(struct sql_pool *pool) {
    coax_sql *db = malloc(sizeof *db);
    if (!db) return NULL;
    *db = (coax_sql){.kind = SQL_SESSION, .pool = pool};
    TAILQ_INIT(&db->queue);
    pool->users++;
    return db;
}

static void free_handle(coax_sql *db) {
    coax__sql_drop_user(db->pool);
    free(db);
}

co_async int coax__sql_lease(struct sql_pool *pool, coax_sql **out, coax_sql_error *error) {
    co_try coax__sql_check_thread(pool, error);
    coax_sql *session = new_handle(pool);
    if (!session) return -ENOMEM;
    struct sql_request request = {.error = error};
    int status = co_await coax__sql_request(pool, &request);
    session->connection = request.connection;
    if (status < 0) free_handle(session);
    else *out = session;
    return status;
}

static co_async int acquire(coax_sql *db, coax_sql **out, coax_sql_error *error) {
    if (db->kind != SQL_POOL)
        return coax__sql_fail(error, -EINVAL, "HY010", "a session comes only from a pool");
    co_try co_await coax__sql_lease(db->pool, out, error);
    (*out)->connection->is_changed = true;
    return 0;
}

co_async int coax_sql_acquire(coax_sql *pool, coax_sql **out, coax_sql_error *error) {
    coax_sql_error unwanted;
    error = coax__sql_start(error, &unwanted);
    *out = NULL;
    return coax__sql_finish(pool->pool, error, &unwanted, co_await acquire(pool, out, error));
}

static co_async int name_savepoint(coax_sql *db, const char *verb, coax_sql_error *error) {
    char text[64];
    snprintf(text, sizeof text, "%s coax_%u", verb, db->depth);
    return co_await coax__sql_control(db->connection, text, error);
}

static co_async int send_begin(coax_sql *db, coax_sql_error *error) {
    db->kind = SQL_TRANSACTION;
    if (++db->depth > 1) return co_await name_savepoint(db, "SAVEPOINT", error);
    return co_await coax__sql_control(db->connection, db->pool->driver->begin, error);
}

static co_async int begin_inside(coax_sql *outer, coax_sql **out, coax_sql_error *error) {
    co_try co_await coax__sql_take_turn(outer, error);
    coax_sql *db = *out = new_handle(outer->pool);
    if (!db) return coax__sql_end_turn(outer, -ENOMEM);
    db->connection = outer->connection;
    db->outer = outer;
    db->depth = outer->depth;
    outer->busy_with = "a transaction begun inside this one";
    return coax__sql_end_turn(outer, co_await send_begin(db, error));
}

co_async int coax_sql_begin(coax_sql *db, coax_sql **out, coax_sql_error *error) {
    coax_sql_error unwanted;
    error = coax__sql_start(error, &unwanted);
    coax_sql *begun = NULL;
    int status;
    if (db->kind != SQL_POOL) status = co_await begin_inside(db, &begun, error);
    else if ((status = co_await coax__sql_lease(db->pool, &begun, error)) == 0)
        status = co_await send_begin(begun, error);
    if (status < 0) co_await coax_sql_close(begun);
    *out = status < 0 ? NULL : begun;
    return coax__sql_finish(db->pool, error, &unwanted, status);
}

/* Ending */

static co_async int send_rollback(coax_sql *db) {
    struct sql_connection *connection = db->connection;
    coax_sql_error ignored;
    co_try co_await coax__sql_settle(connection, db->depth > 1 && !db->has_failed);
    if (db->depth > 1) {
        co_try co_await name_savepoint(db, "ROLLBACK TO SAVEPOINT", &ignored);
        return co_await name_savepoint(db, "RELEASE SAVEPOINT", &ignored);
    }
    if (!db->pool->driver->in_transaction(connection->state)) return 0;
    int status = co_await coax__sql_control(connection, "ROLLBACK", &ignored);
    if (status < 0) connection->is_broken = true;
    return status;
}

static co_async void roll_back_inside(coax_sql *db) {
    co_shield {
        co_timeout (db->pool->options.connect_timeout_ns) {
            coax__sql_note_failure(db->outer, co_await send_rollback(db));
        }
    }
}

/* Hands the connection to the outer session or transaction, or to the pool, which rolls back. */
static co_async void let_go(coax_sql *db, bool has_committed) {
    if (!db->outer) {
        co_await coax__sql_restore_and_release(db->connection);
    } else {
        if (!has_committed) co_await roll_back_inside(db);
        db->outer->busy_with = NULL;
    }
    db->connection = NULL;
}

static co_async int commit(coax_sql *db, coax_sql_error *error) {
    if (db->kind != SQL_TRANSACTION)
        return coax__sql_fail(error, -EINVAL, "25000", "only a transaction can be committed");
    co_try co_await coax__sql_take_turn(db, error);
    int status = db->depth > 1 ? co_await name_savepoint(db, "RELEASE SAVEPOINT", error)
                               : co_await coax__sql_control(db->connection, "COMMIT", error);
    co_await let_go(db, status == 0);
    return coax__sql_end_turn(db, status);
}

co_async int coax_sql_commit(coax_sql *transaction, coax_sql_error *error) {
    coax_sql_error unwanted;
    error = coax__sql_start(error, &unwanted);
    return coax__sql_finish(transaction->pool, error, &unwanted,
                            co_await commit(transaction, error));
}

co_async void coax__sql_end(coax_sql *db) {
    co_shield { co_await coax__sql_await_turn(db, &(struct sql_request){0}); }
    if (db->connection) co_await let_go(db, false);
    free_handle(db);
}

void *coax_sql_native(coax_sql *db) {
    if (!db->connection) return NULL;
    db->connection->is_changed = true;
    return db->pool->driver->native(db->connection->state);
}
