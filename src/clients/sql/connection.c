/* One connection as the pool sees it: the driver's calls, and what they leave to be put right. */
#include "clients/sql/pool.h"
#include "clients/sql/rows.h"

#include <errno.h>

static int note_outcome(struct sql_connection *connection, int status) {
    connection->is_unsettled = coax__sql_is_cancellation(status) || status == SQL_MORE_ROWS;
    if (status == -ECONNRESET) connection->is_broken = true;
    return status;
}

co_async int coax__sql_execute(struct sql_connection *connection, struct sql_statement statement,
                               enum sql_kind kind, coax_sql_error *error) {
    co_try co_await coax_checkpoint();
    if (kind == SQL_SCHEMA) connection->changed_schema = true;
    if (kind == SQL_SETTING || kind >= SQL_SCHEMA) connection->is_changed = true;
    statement.is_plain = coax__sql_is_plain(kind);
    statement.schema_version = connection->pool->schema_version;
    const struct sql_driver *driver = connection->pool->driver;
    int status = co_await driver->execute(connection->state, &statement, &connection->rows, error);
    return note_outcome(connection, status);
}

co_async int coax__sql_fetch(struct sql_connection *connection, coax_sql_error *error) {
    coax__sql_drop_values(&connection->rows);
    const struct sql_driver *driver = connection->pool->driver;
    int status = co_await driver->fetch(connection->state, &connection->rows, error);
    return note_outcome(connection, status);
}

co_async int coax__sql_settle(struct sql_connection *connection, bool keep_transaction) {
    if (connection->is_unsettled && !connection->is_broken) {
        int status = co_await connection->pool->driver->settle(connection->state, keep_transaction);
        connection->is_broken = status < 0;
        connection->is_retired |= status == SQL_STOP_MAY_LINGER;
        connection->is_unsettled = false;
    }
    return connection->is_broken ? -ECONNRESET : 0;
}

co_async int coax__sql_control(struct sql_connection *connection, const char *text,
                               coax_sql_error *error) {
    struct sql_statement statement = {.text = text};
    int status = co_await coax__sql_execute(connection, statement, SQL_CONTROL, error);
    return coax__sql_deliver(&connection->rows, status, NULL);
}
