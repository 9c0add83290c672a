/* Queries, whole and streamed. */
#include "clients/sql/handle.h"
#include "clients/sql/rows.h"

#include <errno.h>
#include <string.h>

static int refuse(coax_sql_error *error, const char *sqlstate, const char *message) {
    return coax__sql_fail(error, -EINVAL, sqlstate, "%s", message);
}

static int examine_values(struct sql_statement *statement, coax_sql_error *error) {
    size_t size = 0;
    for (size_t i = 0; i < statement->count; i++) {
        const coax_sql_value *value = &statement->values[i];
        bool has_bytes = value->type == COAX_SQL_TEXT || value->type == COAX_SQL_BLOB;
        if (value->type > COAX_SQL_BLOB || (has_bytes && value->size && !value->data))
            return coax__sql_fail(error, -EINVAL, "22023",
                                  "$%zu cannot be bound: it is an integer above INT64_MAX, or a "
                                  "pointer that needs coax_sql_bytes",
                                  i + 1);
        if (has_bytes) size += value->size;
    }
    statement->is_large = size > SQL_LARGE_SIZE;
    return 0;
}

/* Returns the statement's kind, or why it may not run on db. */
static int examine(const coax_sql *db, struct sql_statement *statement, coax_sql_error *error) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (!statement->text) statement->text = "";
    if (strncmp(statement->text, byte_order_mark, 3) == 0) statement->text += 3;
    co_try coax__sql_check_thread(db->pool, error);
    co_try examine_values(statement, error);
    enum sql_kind kind = coax__sql_classify(statement->text, coax_sql_dialect_of(db));
    if (kind == SQL_EMPTY) return refuse(error, "42000", "the statement is empty");
    if (kind == SQL_CONTROL && db->kind != SQL_SESSION)
        return refuse(error, "25000",
                      "transactions begin and end with coax_sql_begin, coax_sql_commit and "
                      "coax_sql_close, not with a statement");
    if ((kind == SQL_SETTING || kind == SQL_LOCAL_SETTING) && db->kind == SQL_POOL)
        return refuse(error, "25000",
                      "this statement changes only its own connection, which a pool does not keep "
                      "for it: use coax_sql_acquire or coax_sql_begin");
    if (kind == SQL_RECALL && db->kind == SQL_POOL)
        return refuse(error, "25000",
                      "on a pool, the last key may be another task's: use the result's insert_id, "
                      "RETURNING or a transaction");
    return kind;
}

static co_async int query_pool(struct sql_pool *pool, struct sql_request *request) {
    pool->users++;
    co_defer coax__sql_drop_user(pool);
    request->hash = coax__sql_hash(request->statement->text);
    int status = co_await coax__sql_request(pool, request);
    struct sql_connection *connection = request->connection;
    if (!connection) return status;
    co_defer coax__sql_release(connection);

    int64_t start = coax_now();
    status =
        co_await coax__sql_execute(connection, *request->statement, request->kind, request->error);
    int64_t duration = coax_now() - start;
    if (status == 0) coax__sql_note_round_trip(&pool->durations, duration);
    coax__sql_note_duration(&pool->durations, request->hash,
                            connection->is_unsettled ? COAX_NEVER : duration);
    return coax__sql_deliver(&connection->rows, status, request->result);
}

static co_async int execute_in_turn(coax_sql *db, const struct sql_request *request) {
    co_try co_await coax__sql_ready_connection(db, request->error);
    int status = co_await coax__sql_execute(db->connection, *request->statement, request->kind,
                                            request->error);
    return coax__sql_deliver(&db->connection->rows, status, request->result);
}

static co_async int query_connection(coax_sql *db, struct sql_request *request) {
    int status = co_await coax__sql_await_turn(db, request);
    if (status != SQL_HAS_TURN) return status;
    return coax__sql_end_turn(db, co_await execute_in_turn(db, request));
}

/* The error would otherwise say that the statement did not run. */
static int explain_hidden_write(const struct sql_request *request, int status) {
    if (status != -COAX_ESQL || !request->statement->is_read_only ||
        strcmp(request->error->sqlstate, "25006") != 0)
        return status;
    return coax__sql_fail(request->error, -ECONNRESET, "08007",
                          "the statement looked like a read but writes, and was held up on a "
                          "shared connection, where it may still run; use a transaction for it");
}

static co_async int query(coax_sql *db, struct sql_statement statement, coax_sql_result *result,
                          coax_sql_error *spare) {
    struct sql_pool *pool = db->pool;
    coax_sql_error *error = coax__sql_start(result ? &result->error : NULL, spare);
    struct sql_request request = {.statement = &statement, .result = result, .error = error};
    int status = coax__sql_note_failure(db, examine(db, &statement, error));
    if (status >= 0) {
        request.kind = status;
        status = db->kind == SQL_POOL ? co_await query_pool(pool, &request)
                                      : co_await query_connection(db, &request);
    }
    return coax__sql_finish(pool, error, spare, explain_hidden_write(&request, status));
}

co_async int coax_sql_query_values(coax_sql *db, coax_sql_result *result, const char *sql,
                                   const coax_sql_value *values, size_t count) {
    struct sql_statement statement = {.text = sql, .values = values, .count = count};
    if (!result) {
        coax_sql_error unwanted;
        return co_await query(db, statement, NULL, &unwanted);
    }
    result->count = result->affected = result->insert_id = 0;
    result->rows = NULL;
    return co_await query(db, statement, result, NULL);
}

/* Streaming */

struct stream {
    coax_sql *db;     /* once the statement may start */
    coax_sql *leased; /* if the caller gave a pool */
    coax_sql_error *error, spare_error;
    size_t next_row;
    bool has_more;
};

/* Takes what the driver has gathered. */
static int refill(struct stream *stream, int status) {
    stream->has_more = co_try status == SQL_MORE_ROWS;
    stream->next_row = 0;
    return 0;
}

static co_async int open_stream(struct stream *stream, coax_sql *db,
                                struct sql_statement statement) {
    int kind = co_try coax__sql_note_failure(db, examine(db, &statement, stream->error));
    if (db->kind == SQL_POOL) {
        co_try co_await coax__sql_lease(db->pool, &stream->leased, stream->error);
        db = stream->leased;
    }
    co_try co_await coax__sql_take_turn(db, stream->error);
    stream->db = db;
    db->busy_with = "a stream of rows";
    /* Whoever has seen a row of an INSERT ... RETURNING takes the insert for done. */
    db->connection->rows.is_streamed =
        coax__sql_may_be_left(statement.text, coax_sql_dialect_of(db));
    int status = co_await coax__sql_execute(db->connection, statement, kind, stream->error);
    return refill(stream, coax__sql_end_turn(db, status));
}

static co_async void close_stream(struct stream *stream) {
    if (stream->db) {
        stream->db->busy_with = NULL;
        coax__sql_deliver(&stream->db->connection->rows, 0, NULL);
    }
    co_await coax_sql_close(stream->leased);
}

/* Returns 1 with a row, or 0 at the end. */
static co_async int next_row(struct stream *stream, coax_sql_row *row) {
    struct sql_connection *connection = stream->db->connection;
    struct sql_rows *rows = &connection->rows;
    while (stream->next_row == rows->count) {
        if (!stream->has_more) return 0;
        co_try refill(stream, co_await coax__sql_fetch(connection, stream->error));
    }
    co_try co_await coax_checkpoint();
    *row = *coax__sql_row_at(rows, stream->next_row++);
    return 1;
}

co_async co_generator coax_sql_row coax_sql_rows_values(coax_sql *db, coax_sql_error *error,
                                                        const char *sql,
                                                        const coax_sql_value *values,
                                                        size_t count) {
    struct sql_pool *pool = db->pool;
    struct stream stream = {0};
    stream.error = coax__sql_start(error, &stream.spare_error);
    co_defer co_await close_stream(&stream);
    struct sql_statement statement = {.text = sql, .values = values, .count = count};
    int status = co_await open_stream(&stream, db, statement);
    if (status == 0) {
        coax_sql_row row;
        while ((status = co_await next_row(&stream, &row)) > 0) co_yield row;
        coax__sql_note_failure(db, status);
    }
    co_try coax__sql_finish(pool, stream.error, &stream.spare_error, status);
}
