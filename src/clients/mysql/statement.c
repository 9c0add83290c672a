/* Sending a statement. One with values is prepared, and kept. One without goes as text, which saves
 * a round trip and also takes the statements that cannot be prepared. */
#include "clients/mysql/connection.h"

#include "clients/sql/placeholders.h"

#include <errmsg.h>
#include <math.h>
#include <mysqld_error.h>
#include <stdlib.h>
#include <string.h>

struct cached {
    MYSQL_STMT *prepared;
    bool is_ready; /* not if preparing it failed or was cancelled */
    struct placeholders placeholders;
    size_t numbers[];
};

/* Leaves the text for the server in self->text. */
static int rewrite(struct connection *self, const char *text, struct placeholders *found,
                   size_t *numbers, coax_sql_error *error) {
    free(self->text);
    self->text = strdup(text);
    if (!self->text) return coax__mysql_out_of_memory(error);
    bool has_escapes = !(self->handle->server_status & SERVER_STATUS_NO_BACKSLASH_ESCAPES);
    enum sql_syntax syntax = has_escapes ? SQL_AS_MYSQL : SQL_AS_MYSQL_WITHOUT_ESCAPES;
    return coax__sql_rewrite(self->text, syntax, found, numbers, error);
}

/* Only the server can tell a second statement from the body of a routine. */
static int explain(int result, const struct connection *self, const struct placeholders *found,
                   coax_sql_error *error) {
    if (result != -COAX_ESQL || !found->has_more || mysql_errno(self->handle) != ER_PARSE_ERROR)
        return result;
    return coax__sql_fail(error, -EINVAL, "42601", "a query takes exactly one statement: %s",
                          mysql_error(self->handle));
}

/* A server that hangs up on a statement which is still being sent does not get to say why. */
static int suspect_size(int result, const struct connection *self, coax_sql_error *error) {
    if (result != -ECONNRESET || !IS_MYSQL_ERROR(mysql_errno(self->handle))) return result;
    return coax__sql_fail(error, result, "08006", "%s; the values may pass its max_allowed_packet",
                          mysql_error(self->handle));
}

static co_async int call_and_wait(struct connection *self, enum call call, MYSQL_STMT *prepared) {
    self->prepared = prepared;
    coax__mysql_start(self, call);
    co_try co_await coax__mysql_finish(self);
    self->call = CALL_NONE;
    return 0;
}

static co_async int add_to_cache(struct connection *self, const char *text, struct cached **out,
                                 coax_sql_error *error) {
    if (self->statements.count == SQL_CACHE_SIZE) {
        struct cached *oldest = coax__sql_cache_take_oldest(&self->statements);
        MYSQL_STMT *prepared = oldest->prepared;
        free(oldest);
        co_try co_await call_and_wait(self, CALL_CLOSE_PREPARED, prepared);
    }
    size_t most = coax__sql_most_placeholders(text);
    struct cached *cached = calloc(1, sizeof *cached + most * sizeof *cached->numbers);
    if (!cached || coax__sql_cache_add(&self->statements, text, cached)) {
        free(cached);
        return coax__mysql_out_of_memory(error);
    }
    *out = cached;
    return 0;
}

static co_async int prepare(struct connection *self, const char *text, struct cached *cached,
                            coax_sql_error *error) {
    co_try rewrite(self, text, &cached->placeholders, cached->numbers, error);
    if (!cached->prepared) cached->prepared = mysql_stmt_init(self->handle);
    if (!cached->prepared) return coax__mysql_out_of_memory(error);
    co_try co_await call_and_wait(self, CALL_PREPARE, cached->prepared);
    if (self->outcome)
        return explain(coax__mysql_fail(self->handle, cached->prepared, error), self,
                       &cached->placeholders, error);
    cached->is_ready = mysql_stmt_param_count(cached->prepared) == cached->placeholders.count;
    if (cached->is_ready) return 0;
    return coax__sql_fail(error, -EINVAL, "07001", "the server does not see every placeholder");
}

static MYSQL_BIND bind_of(const coax_sql_value *value) {
    static const enum enum_field_types types[] = {
        [COAX_SQL_NULL] = MYSQL_TYPE_NULL,      [COAX_SQL_INTEGER] = MYSQL_TYPE_LONGLONG,
        [COAX_SQL_REAL] = MYSQL_TYPE_DOUBLE,    [COAX_SQL_TEXT] = MYSQL_TYPE_STRING,
        [COAX_SQL_BLOB] = MYSQL_TYPE_LONG_BLOB,
    };
    MYSQL_BIND bind = {.buffer_type = types[value->type], .buffer = (void *)&value->integer};
    if (value->type == COAX_SQL_TEXT || value->type == COAX_SQL_BLOB) {
        bind.buffer = (void *)(value->data ? value->data : "");
        bind.buffer_length = value->size;
    }
    return bind;
}

/* The values have been copied by the time that the execution first has to wait. */
static int bind_values(const struct cached *cached, const struct sql_statement *statement,
                       coax_sql_error *error) {
    MYSQL_BIND *binds = malloc(cached->placeholders.count * sizeof *binds);
    if (!binds) return coax__mysql_out_of_memory(error);
    co_defer free(binds);
    for (size_t i = 0; i < cached->placeholders.count; i++) {
        const coax_sql_value *value = &statement->values[cached->numbers[i] - 1];
        if (value->type == COAX_SQL_REAL && !isfinite(value->real))
            return coax__sql_fail(error, -COAX_ESQL, "22003",
                                  "$%zu is NaN or infinite, which MySQL cannot hold",
                                  cached->numbers[i]);
        binds[i] = bind_of(value);
    }
    return mysql_stmt_bind_param(cached->prepared, binds) ? coax__mysql_out_of_memory(error) : 0;
}

static void start_execution(struct connection *self, MYSQL_STMT *prepared,
                            const struct placeholders *found) {
    /* This makes the library take the columns anew. It would otherwise keep the names of the first
     * time, and fail a SELECT * whose table has been altered, with the rows left unread. */
    if (prepared) prepared->field_count = 0;
    self->prepared = prepared;
    self->changes_rows = found->changes_rows;
    self->result_count = 0;
    coax__mysql_start(self, CALL_EXECUTE);
}

static co_async int execute_text(struct connection *self, const char *text, struct sql_rows *rows,
                                 coax_sql_error *error) {
    struct placeholders found;
    co_try rewrite(self, text, &found, NULL, error);
    co_try coax__sql_check_count(&found, 0, error);
    start_execution(self, NULL, &found);
    return explain(co_await coax__mysql_read(self, rows, error), self, &found, error);
}

co_async int coax__mysql_execute(void *connection, const struct sql_statement *statement,
                                 struct sql_rows *rows, coax_sql_error *error) {
    struct connection *self = connection;
    co_try coax_cancelled();
    if (!statement->count) return co_await execute_text(self, statement->text, rows, error);
    struct cached *cached = coax__sql_cache_find(&self->statements, statement->text);
    if (!cached) co_try co_await add_to_cache(self, statement->text, &cached, error);
    if (!cached->is_ready) co_try co_await prepare(self, statement->text, cached, error);
    co_try coax__sql_check_count(&cached->placeholders, statement->count, error);
    co_try bind_values(cached, statement, error);
    start_execution(self, cached->prepared, &cached->placeholders);
    int result = co_await coax__mysql_read(self, rows, error);
    return statement->is_large ? suspect_size(result, self, error) : result;
}

void coax__mysql_free_statements(struct connection *self) {
    for (struct cached *cached; (cached = coax__sql_cache_take_oldest(&self->statements));) {
        if (cached->prepared) mysql_stmt_close(cached->prepared);
        free(cached);
    }
}
