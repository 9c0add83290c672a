#include "clients/postgres/connection.h"

static co_async int reset(void *state) {
    struct pg_connection *connection = state;
    struct sql_rows rows = {0};
    coax_sql_error ignored;
    if (PQsetnonblocking(connection->libpq, 1) != 0) return coax__sql_fail_lost(&ignored);
    coax__pg_forget_prepared(connection);
    struct sql_statement discard = {.text = "DISCARD ALL"};
    co_try co_await coax__pg_execute(connection, &discard, &rows, &ignored);
    /* libpq keeps notifications until they are asked for. */
    for (PGnotify *stale; (stale = PQnotifies(connection->libpq));) PQfreemem(stale);
    return 0;
}

static void *native(void *connection) { return ((struct pg_connection *)connection)->libpq; }

const struct sql_driver coax__postgres_driver = {
    .dialect = COAX_SQL_POSTGRES,
    .begin = "BEGIN",
    .connect = coax__pg_connect,
    .close = coax__pg_close,
    .execute = coax__pg_execute,
    .fetch = coax__pg_fetch,
    .settle = coax__pg_settle,
    .reset = reset,
    .is_alive = coax__pg_is_alive,
    .in_transaction = coax__pg_in_transaction,
    .native = native,
    .execute_batch = coax__pg_execute_batch,
};
