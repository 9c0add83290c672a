/* Running statements, alone or in a batch. Each is followed by a Sync, which commits it and keeps
 * its failure from the next. It counts as done only at that Sync's answer: a commit can fail. */
#include "clients/postgres/connection.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum manner {
    WHOLE,
    STREAMED,
    REPEATED /* the server has just parsed the same statement, without a name, for this pipeline */
};

/* Until the next Sync. A bare SET TRANSACTION would put a warning in the server's log. */
static int forbid_writing(PGconn *libpq, struct pg_call *call) {
    const char *text = "SELECT pg_catalog.set_config('transaction_read_only', 'on', true)";
    call->is_forbidding = true;
    return PQsendQueryParams(libpq, text, 0, NULL, NULL, NULL, NULL, 0) ? 0 : -ECONNRESET;
}

static int queue_statement(struct pg_connection *connection, const struct sql_statement *statement,
                           const struct pg_values *values, enum manner manner,
                           struct pg_call *call) {
    PGconn *libpq = connection->libpq;
    bool is_streamed = manner == STREAMED, is_retry = call->is_outdated;
    *call = (struct pg_call){.is_sent = true};
    co_try coax__pg_enter_pipeline(connection);
    const char *name = NULL;
    if (statement->is_plain && !is_streamed && !is_retry && !connection->was_in_transaction)
        co_try coax__pg_prepare(connection, statement, values, call, &name);
    if (statement->is_read_only) co_try forbid_writing(libpq, call);
    call->repeats_unnamed = manner == REPEATED && !name && !is_retry && !statement->is_read_only;
    if (call->repeats_unnamed) name = "";
    int is_queued = name ? PQsendQueryPrepared(libpq, name, values->count, values->data,
                                               values->sizes, values->formats, 0)
                         : PQsendQueryParams(libpq, statement->text, values->count, values->types,
                                             values->data, values->sizes, values->formats, 0);
    if (!is_queued || (is_streamed && !PQsetSingleRowMode(libpq))) return -ECONNRESET;
    return coax__pg_sync(connection);
}

static int send_call(struct pg_connection *connection, const struct sql_statement *statement,
                     enum manner manner, struct pg_call *call, coax_sql_error *error) {
    struct pg_values values;
    co_try coax__pg_encode(&values, statement, error);
    co_defer free(values.data);
    if (queue_statement(connection, statement, &values, manner, call) == 0) return 0;
    return coax__pg_fail(connection, NULL, error);
}

static co_async int send_without_stalling(struct pg_connection *connection,
                                          const struct sql_statement *statement, enum manner manner,
                                          struct pg_call *call, coax_sql_error *error) {
    connection->has_much_unsent = statement->is_large;
    if (!statement->is_large) return send_call(connection, statement, manner, call, error);
    int status;
    co_offload { status = send_call(connection, statement, manner, call, error); }
    return status;
}

/* The Parse before it failed. A fault inside a function would have a context. */
static bool has_no_statement(const PGresult *failure) {
    return coax__pg_has_field(failure, PG_DIAG_SQLSTATE, "26000") &&
           !PQresultErrorField(failure, PG_DIAG_CONTEXT);
}

static int take_result(struct pg_connection *connection, struct pg_call *call, PGresult *result,
                       struct sql_rows *rows, coax_sql_error *error) {
    co_defer PQclear(result);
    switch (PQresultStatus(result)) {
    case PGRES_COMMAND_OK:
    case PGRES_TUPLES_OK:
    case PGRES_SINGLE_TUPLE:
        if (call->is_preparing) call->is_preparing = false;
        else if (call->is_describing) coax__pg_learn_types(connection, call, result);
        else if (call->is_forbidding) call->is_forbidding = false;
        else return coax__pg_decode(result, rows);
        return 0;
    case PGRES_FATAL_ERROR:
        if (call->prepared_id) coax__pg_doubt_prepared(connection, call, result);
        if (call->repeats_unnamed) call->is_outdated = has_no_statement(result);
        return coax__pg_fail(connection, result, error);
    case PGRES_COPY_IN:
    case PGRES_COPY_OUT:
    case PGRES_COPY_BOTH:
        return coax__sql_fail(error, -ECONNRESET, "0A000",
                              "COPY to or from the client needs coax_sql_native");
    default: return 0;
    }
}

static co_async int take_without_stalling(struct pg_connection *connection, struct pg_call *call,
                                          PGresult *result, struct sql_rows *rows,
                                          coax_sql_error *error) {
    if (PQresultMemorySize(result) < SQL_LARGE_SIZE)
        return take_result(connection, call, result, rows, error);
    int status;
    co_offload { status = take_result(connection, call, result, rows, error); }
    return status;
}

static co_async int next_result(struct pg_connection *connection, PGresult **out,
                                coax_sql_error *error) {
    int status = co_await coax__pg_next_result(connection, out);
    return status == -ECONNRESET ? coax__pg_fail(connection, NULL, error) : status;
}

static co_async int skip_to_sync(struct pg_connection *connection, coax_sql_error *error) {
    for (size_t syncs = connection->syncs; connection->syncs == syncs;) {
        PGresult *result;
        co_try co_await next_result(connection, &result, error);
        PQclear(result);
    }
    return 0;
}

static bool should_hand_over(struct pg_connection *connection, const struct sql_rows *rows) {
    return rows->is_streamed && rows->count &&
           (coax__sql_is_full(rows) || PQisBusy(connection->libpq));
}

static co_async int receive_call(struct pg_connection *connection, struct pg_call *call,
                                 struct sql_rows *rows, coax_sql_error *error) {
    if (call->follows_eviction) co_try co_await skip_to_sync(connection, error);
    for (size_t syncs = connection->syncs; connection->syncs == syncs;) {
        if (should_hand_over(connection, rows)) return SQL_MORE_ROWS;
        PGresult *result;
        co_try co_await next_result(connection, &result, error);
        int status = co_await take_without_stalling(connection, call, result, rows, error);
        if (status == 0) continue;
        if (status != -ECONNRESET) co_try co_await skip_to_sync(connection, error);
        return status;
    }
    return 0;
}

static bool is_over(int status) {
    return status == -ECONNRESET || coax__sql_is_cancellation(status);
}

co_async int coax__pg_execute(void *state, const struct sql_statement *statement,
                              struct sql_rows *rows, coax_sql_error *error) {
    struct pg_connection *connection = state;
    enum manner manner = rows->is_streamed ? STREAMED : WHOLE;
    for (struct pg_call call = {0};;) {
        co_try co_await send_without_stalling(connection, statement, manner, &call, error);
        int status = co_await receive_call(connection, &call, rows, error);
        if (!call.is_outdated || is_over(status)) return status;
    }
}

co_async int coax__pg_fetch(void *state, struct sql_rows *rows, coax_sql_error *error) {
    struct pg_connection *connection = state;
    struct pg_call call = {0};
    return co_await receive_call(connection, &call, rows, error);
}

/* libpq sends at every Sync. Corked, those sends only append to one packet, and the server wakes
 * once. A Unix socket has no such option, and goes without. */
static void cork(struct pg_connection *connection, int is_on) {
    setsockopt(connection->socket, IPPROTO_TCP, TCP_CORK, &is_on, sizeof is_on);
}

static bool is_alike(const struct sql_statement *a, const struct sql_statement *b) {
    if (a->count != b->count || strcmp(a->text, b->text) != 0) return false;
    for (size_t i = 0; i < a->count; i++)
        if (coax__pg_given_type(a->values[i]) != coax__pg_given_type(b->values[i])) return false;
    return true;
}

static int send_batch(struct pg_connection *connection, struct sql_batch *batch,
                      struct pg_call *calls) {
    cork(connection, 1);
    co_defer cork(connection, 0);
    const struct sql_statement *unnamed = NULL;
    for (size_t i = 0; i < batch->size; i++) {
        const struct sql_statement *statement = coax__sql_batch_statement(batch, i);
        calls[i].is_sent = false;
        if (!statement) continue;
        coax_sql_error error;
        enum manner manner = unnamed && is_alike(unnamed, statement) ? REPEATED : WHOLE;
        int status = send_call(connection, statement, manner, &calls[i], &error);
        unnamed = status == 0 && !calls[i].prepared_id ? statement : NULL;
        if (status < 0) coax__sql_batch_answer(batch, i, status, &error);
        if (is_over(status)) return status;
    }
    return 0;
}

/* Returns how many calls must be made again. */
static co_async int receive_batch(struct pg_connection *connection, struct sql_batch *batch,
                                  struct pg_call *calls) {
    int outdated = 0;
    for (size_t i = 0; i < batch->size; i++) {
        if (!calls[i].is_sent) continue;
        coax_sql_error error;
        int status =
            co_await receive_call(connection, &calls[i], coax__sql_batch_expect(batch, i), &error);
        if (coax__sql_is_cancellation(status)) return status;
        if (calls[i].is_outdated) outdated++;
        else coax__sql_batch_answer(batch, i, status, &error);
        if (is_over(status)) return status;
    }
    return outdated;
}

co_async int coax__pg_execute_batch(void *state, struct sql_batch *batch) {
    struct pg_connection *connection = state;
    struct pg_call calls[SQL_BATCH_MAX] = {0};
    do co_try send_batch(connection, batch, calls);
    while (co_try co_await receive_batch(connection, batch, calls));
    return 0;
}
