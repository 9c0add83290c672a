/* Moving libpq along without blocking, and reading its errors. */
#include "clients/postgres/connection.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

/* Once libpq holds 32 KiB, one call goes on reading for as long as the server keeps up. */
enum { SHORT_READS_MAX = 16 * 1024 };

int coax__pg_enter_pipeline(struct pg_connection *connection) {
    if (connection->syncs) return 0;
    connection->pipelines++;
    connection->was_in_transaction = coax__pg_in_transaction(connection);
    return PQenterPipelineMode(connection->libpq) ? 0 : -ECONNRESET;
}

int coax__pg_sync(struct pg_connection *connection) {
    if (!PQpipelineSync(connection->libpq)) return -ECONNRESET;
    connection->syncs++;
    return 0;
}

/* Returns the events to wait for; 0 if there is no need to; or -ECONNRESET. */
static int flush(struct pg_connection *connection) {
    PGconn *libpq = connection->libpq;
    int was_busy = PQisBusy(libpq);
    int unsent = PQflush(libpq);
    if (unsent < 0 || PQstatus(libpq) == CONNECTION_BAD) return -ECONNRESET;
    if (!unsent) connection->has_much_unsent = false;
    /* A flush that cannot finish reads too, and may have taken the very bytes that are awaited. */
    if (was_busy && !PQisBusy(libpq)) return 0;
    return COAX_READABLE | (unsent ? COAX_WRITABLE : 0);
}

static size_t unread_size(const struct pg_connection *connection) {
    int size = 0;
    ioctl(connection->socket, FIONREAD, &size);
    return size;
}

/* Asking whether libpq is busy is what has it parse, and copy, what it has read. */
static int read_all_at_hand(struct pg_connection *connection) {
    do {
        if (!PQconsumeInput(connection->libpq)) return -ECONNRESET;
    } while (PQisBusy(connection->libpq) && unread_size(connection) && !coax_cancelled());
    return 0;
}

static co_async int on_pool(int (*step)(struct pg_connection *), struct pg_connection *connection) {
    int result;
    co_offload { result = step(connection); }
    return result;
}

/* Each flush moves all that is left unsent, and the last read of a value copies all of it. */
co_async int coax__pg_read_more(struct pg_connection *connection) {
    int events =
        connection->has_much_unsent ? co_await on_pool(flush, connection) : flush(connection);
    if (events <= 0) return events;
    int ready = co_await coax_watch_wait(connection->watch, events);
    if (ready < 0) return coax_cancelled() ? ready : -ECONNRESET;
    if (!(ready & COAX_READABLE)) return 0;
    if (connection->reads++) connection->read_size += unread_size(connection);
    if (connection->read_size > SHORT_READS_MAX)
        return co_await on_pool(read_all_at_hand, connection);
    return PQconsumeInput(connection->libpq) ? 0 : -ECONNRESET;
}

co_async int coax__pg_next_result(struct pg_connection *connection, PGresult **out) {
    PGconn *libpq = connection->libpq;
    /* One NULL stands between two statements' results. A second means that nothing is left. */
    for (int gaps = 0; gaps < 2; gaps++) {
        while (PQisBusy(libpq)) co_try co_await coax__pg_read_more(connection);
        *out = PQgetResult(libpq);
        if (!*out) continue;
        /* The reply to a Parse or Describe comes in one read with the start of the rows. */
        if (PQresultStatus(*out) != PGRES_COMMAND_OK) connection->reads = connection->read_size = 0;
        if (PQresultStatus(*out) == PGRES_PIPELINE_SYNC && !--connection->syncs)
            PQexitPipelineMode(libpq);
        return 0;
    }
    return -ECONNRESET;
}

/* An idle server says nothing, unless it is closing the connection. */
bool coax__pg_is_alive(void *state) {
    struct pg_connection *connection = state;
    struct pollfd socket = {.fd = connection->socket, .events = POLLIN};
    return PQtransactionStatus(connection->libpq) == PQTRANS_IDLE && poll(&socket, 1, 0) == 0;
}

bool coax__pg_in_transaction(void *state) {
    struct pg_connection *connection = state;
    if (connection->syncs) return connection->was_in_transaction;
    return PQtransactionStatus(connection->libpq) != PQTRANS_IDLE;
}

int coax__pg_fail_with(const char *message, int code, const char *sqlstate, coax_sql_error *error) {
    coax__sql_fail(error, code, sqlstate, "%s", message);
    char *end = error->message;
    for (const char *next = end; *next;) {
        size_t space = strspn(next, " \t\n");
        next += space;
        if (!space) *end++ = *next++;
        else if (*next) *end++ = ' ';
    }
    *end = '\0';
    return code;
}

bool coax__pg_has_field(const PGresult *result, int field, const char *text) {
    const char *value = PQresultErrorField(result, field);
    return value && strcmp(value, text) == 0;
}

static bool is_from_parse_message(const PGresult *result) {
    return coax__pg_has_field(result, PG_DIAG_SOURCE_FUNCTION, "exec_parse_message");
}

static int code_of(const PGresult *result) {
    if (!coax__pg_has_field(result, PG_DIAG_SEVERITY_NONLOCALIZED, "ERROR") &&
        !coax__pg_has_field(result, PG_DIAG_SEVERITY, "ERROR"))
        return -ECONNRESET;
    if (coax__pg_has_field(result, PG_DIAG_SQLSTATE, "23505")) return -COAX_ESQL_UNIQUE;
    if (coax__pg_has_field(result, PG_DIAG_SQLSTATE, "40001") ||
        coax__pg_has_field(result, PG_DIAG_SQLSTATE, "40P01"))
        return -COAX_ESQL_RETRY;
    /* Too few values, one that has no place, and more than one statement. */
    if (coax__pg_has_field(result, PG_DIAG_SQLSTATE, "08P01") ||
        coax__pg_has_field(result, PG_DIAG_SQLSTATE, "42P18") || is_from_parse_message(result))
        return -EINVAL;
    return -COAX_ESQL;
}

/* The DETAIL is left out: it quotes the row, with whatever secrets that holds. */
int coax__pg_fail(struct pg_connection *connection, const PGresult *result, coax_sql_error *error) {
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const char *message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    /* The server's own words speak of a prepared statement, which the program did not ask for. */
    if (sqlstate && strcmp(sqlstate, "42601") == 0 && is_from_parse_message(result))
        message = "a query takes exactly one statement";
    if (sqlstate && message) return coax__sql_fail(error, code_of(result), sqlstate, "%s", message);
    message = result ? PQresultErrorMessage(result) : PQerrorMessage(connection->libpq);
    if (!*message) return coax__sql_fail_lost(error);
    return coax__pg_fail_with(message, -ECONNRESET, "08006", error);
}
