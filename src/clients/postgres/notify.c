/* LISTEN and its notifications. */
#include "clients/postgres/connection.h"
#include "clients/sql/handle.h"

#include <coax/postgres.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { CHANNEL_MAX = 63 };

static int check_session(coax_sql *db, coax_sql_error *error) {
    if (db->kind == SQL_SESSION && coax_sql_dialect_of(db) == COAX_SQL_POSTGRES) return 0;
    return coax__sql_fail(error, -EINVAL, "HY010",
                          "notifications need a PostgreSQL session from coax_sql_acquire");
}

/* LISTEN takes no values, so libpq quotes the name. */
static co_async int listen_to(coax_sql *session, const char *channel, coax_sql_error *error) {
    co_try check_session(session, error);
    if (!*channel || strlen(channel) > CHANNEL_MAX)
        return coax__sql_fail(error, -EINVAL, "42622", "a channel's name must have 1 to %d bytes",
                              CHANNEL_MAX);
    co_try co_await coax__sql_take_turn(session, error);
    co_defer coax__sql_end_turn(session, 0);
    struct pg_connection *connection = session->connection->state;
    char *quoted = PQescapeIdentifier(connection->libpq, channel, strlen(channel));
    if (!quoted)
        return coax__pg_fail_with(PQerrorMessage(connection->libpq), -EINVAL, "22021", error);
    char text[2 * CHANNEL_MAX + 16];
    snprintf(text, sizeof text, "LISTEN %s", quoted);
    PQfreemem(quoted);
    return co_await coax__sql_control(session->connection, text, error);
}

co_async int coax_postgres_listen(coax_sql *session, const char *channel, coax_sql_error *error) {
    coax_sql_error unwanted;
    error = coax__sql_start(error, &unwanted);
    return coax__sql_finish(session->pool, error, &unwanted,
                            co_await listen_to(session, channel, error));
}

static co_async int wait_for_one(coax_sql *session, PGnotify **out, coax_sql_error *error) {
    co_try check_session(session, error);
    co_try co_await coax__sql_take_turn(session, error);
    session->busy_with = "waiting for a notification";
    co_defer session->busy_with = NULL;
    coax__sql_end_turn(session, 0);
    struct pg_connection *connection = session->connection->state;
    while (!(*out = PQnotifies(connection->libpq))) {
        int status = co_await coax__pg_read_more(connection);
        if (status == 0) continue;
        if (status != -ECONNRESET) return status;
        session->connection->is_broken = true;
        return coax__pg_fail(connection, NULL, error);
    }
    return 0;
}

co_async co_generator coax_postgres_notification
coax_postgres_notifications(coax_sql *session, coax_sql_error *error) {
    coax_sql_error unwanted;
    error = coax__sql_start(error, &unwanted);
    for (;;) {
        PGnotify *received = NULL;
        co_try coax__sql_finish(session->pool, error, &unwanted,
                                co_await wait_for_one(session, &received, error));
        co_defer PQfreemem(received);
        coax_postgres_notification next = {received->relname, received->extra, received->be_pid};
        co_yield next;
    }
}
