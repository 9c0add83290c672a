/* Preparing, binding and stepping a statement. */
#include "clients/sqlite/database.h"

#include "clients/sql/placeholders.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Rows that come slowly are handed over after this long, even if their batch is not full. */
#define BATCH_TIME (10 * COAX_MILLISECOND)

struct cached {
    sqlite3_stmt *prepared;
    struct placeholders placeholders;
    size_t numbers[];
};

/* Preparing the rest would tell as well, but some pragmas act as they are prepared. */
static bool is_blank(const char *text) {
    while (*(text += coax__sql_size_of_blank(text, SQL_AS_SQLITE)) == ';') text++;
    return !*text;
}

/* Reads can meet a lock too, while another connection recovers or removes the log. But one that
 * has already read would wait for nothing: the writer outdates what it has seen. */
static int fail_or_wait(struct database *database, int result, coax_sql_error *error) {
    bool has_read = !sqlite3_get_autocommit(database->handle) &&
                    sqlite3_txn_state(database->handle, NULL) == SQLITE_TXN_READ;
    if (result == SQLITE_BUSY && !has_read) return DATABASE_BUSY;
    return coax__sqlite_fail(database->handle, error);
}

static void free_cached(struct cached *cached) {
    if (cached) sqlite3_finalize(cached->prepared);
    free(cached);
}

void coax__sqlite_free_statements(struct database *database) {
    while (database->statements.count)
        free_cached(coax__sql_cache_take_oldest(&database->statements));
}

static int refuse_named(sqlite3_stmt *prepared, coax_sql_error *error) {
    const char *name = NULL;
    for (int index = sqlite3_bind_parameter_count(prepared); index && !name; index--)
        name = sqlite3_bind_parameter_name(prepared, index);
    return coax__sql_fail(error, -EINVAL, "42601", "placeholders are $1, $2..., not %s",
                          name ? name : "?");
}

static int prepare(struct database *database, const char *original, struct cached *cached,
                   coax_sql_error *error) {
    char *text = strdup(original);
    if (!text) return -ENOMEM;
    co_defer free(text);
    co_try coax__sql_rewrite(text, SQL_AS_SQLITE, &cached->placeholders, cached->numbers, error);
    const char *rest;
    int result = sqlite3_prepare_v3(database->handle, text, -1, SQLITE_PREPARE_PERSISTENT,
                                    &cached->prepared, &rest);
    if (result) return fail_or_wait(database, result, error);
    if (!cached->prepared || !is_blank(rest))
        return coax__sql_fail(error, -EINVAL, "42601", "a query takes exactly one statement");
    bool has_named =
        (size_t)sqlite3_bind_parameter_count(cached->prepared) != cached->placeholders.count;
    return has_named ? refuse_named(cached->prepared, error) : 0;
}

static int find_or_prepare(struct database *database, const char *text, struct cached **out,
                           coax_sql_error *error) {
    struct sql_cache *cache = &database->statements;
    *out = coax__sql_cache_find(cache, text);
    if (*out) return 0;
    *out = calloc(1, sizeof **out + coax__sql_most_placeholders(text) * sizeof(size_t));
    if (!*out) return -ENOMEM;
    int result = prepare(database, text, *out, error);
    if (!result && cache->count == SQL_CACHE_SIZE) free_cached(coax__sql_cache_take_oldest(cache));
    if (!result) result = coax__sql_cache_add(cache, text, *out);
    if (result) free_cached(*out);
    return result;
}

static int bind_value(sqlite3_stmt *prepared, int index, const coax_sql_value *value,
                      sqlite3_destructor_type lifetime) {
    const char *data = value->data ? value->data : ""; /* a null pointer would bind NULL */
    switch (value->type) {
    case COAX_SQL_INTEGER: return sqlite3_bind_int64(prepared, index, value->integer);
    case COAX_SQL_REAL: return sqlite3_bind_double(prepared, index, value->real);
    case COAX_SQL_TEXT:
        return sqlite3_bind_text64(prepared, index, data, value->size, lifetime, SQLITE_UTF8);
    case COAX_SQL_BLOB: return sqlite3_bind_blob64(prepared, index, data, value->size, lifetime);
    default: return sqlite3_bind_null(prepared, index);
    }
}

static int bind_values(const struct cached *cached, const struct sql_statement *statement,
                       sqlite3_destructor_type lifetime, coax_sql_error *error) {
    co_try coax__sql_check_count(&cached->placeholders, statement->count, error);
    for (size_t i = 0; i < cached->placeholders.count; i++) {
        const coax_sql_value *value = &statement->values[cached->numbers[i] - 1];
        if (value->type == COAX_SQL_REAL && isnan(value->real))
            return coax__sql_fail(error, -COAX_ESQL, "22003",
                                  "$%zu is NaN, which SQLite would store as NULL",
                                  cached->numbers[i]);
        if (bind_value(cached->prepared, (int)i + 1, value, lifetime))
            return coax__sqlite_fail(sqlite3_db_handle(cached->prepared), error);
    }
    return 0;
}

static int start(struct database *database, const struct sql_statement *statement, bool is_streamed,
                 coax_sql_error *error) {
    struct cached *cached;
    int result = find_or_prepare(database, statement->text, &cached, error);
    if (result) return result;
    database->running = cached->prepared;
    database->changes_before = sqlite3_total_changes64(database->handle);
    database->rowid_before = sqlite3_last_insert_rowid(database->handle);
    database->repeated_rowid = false;
    return bind_values(cached, statement, is_streamed ? SQLITE_TRANSIENT : SQLITE_STATIC, error);
}

static int add_bytes(struct sql_rows *rows, coax_sql_type type, const void *data,
                     sqlite3_value *column) {
    size_t size = (size_t)sqlite3_value_bytes(column);
    if (!data && (size || type == COAX_SQL_TEXT)) return -ENOMEM;
    return coax__sql_add_value(rows, (coax_sql_value){.type = type, .data = data, .size = size});
}

static int add_value(struct sql_rows *rows, sqlite3_value *column) {
    switch (sqlite3_value_type(column)) {
    case SQLITE_INTEGER:
        return coax__sql_add_value(rows, coax_sql_value_of(sqlite3_value_int64(column)));
    case SQLITE_FLOAT:
        return coax__sql_add_value(rows, coax_sql_value_of(sqlite3_value_double(column)));
    case SQLITE_TEXT: return add_bytes(rows, COAX_SQL_TEXT, sqlite3_value_text(column), column);
    case SQLITE_BLOB: return add_bytes(rows, COAX_SQL_BLOB, sqlite3_value_blob(column), column);
    default: return coax__sql_add_value(rows, (coax_sql_value){.type = COAX_SQL_NULL});
    }
}

/* The names come after the first step, which may prepare the statement anew. */
static int add_row(struct sql_rows *rows, sqlite3_stmt *prepared) {
    int count = sqlite3_column_count(prepared);
    for (int i = (int)rows->columns; i < count; i++) {
        const char *name = sqlite3_column_name(prepared, i);
        if (!name) return -ENOMEM;
        co_try coax__sql_add_column(rows, name, count);
    }
    co_try coax__sql_add_row(rows);
    for (int i = 0; i < count; i++) co_try add_value(rows, sqlite3_column_value(prepared, i));
    return 0;
}

/* SQLite's counters keep the values of the last statement that did change something. */
static void count_changes(const struct database *database, struct sql_rows *rows) {
    if (sqlite3_total_changes64(database->handle) == database->changes_before) return;
    rows->affected = sqlite3_changes64(database->handle);
    int64_t rowid = sqlite3_last_insert_rowid(database->handle);
    if (rowid != database->rowid_before || database->repeated_rowid) rows->insert_id = rowid;
}

static int step(struct database *database, struct sql_rows *rows, coax_sql_error *error) {
    database->batch_ends_at = rows->is_streamed ? coax_now() + BATCH_TIME : COAX_NEVER;
    database->is_batch_late = false;
    int result;
    while ((result = sqlite3_step(database->running)) == SQLITE_ROW) {
        if (add_row(rows, database->running))
            return coax__sql_fail(error, -ENOMEM, "53200", "out of memory");
        if (database->is_batch_late || coax__sql_is_full(rows)) return SQL_MORE_ROWS;
    }
    if (result != SQLITE_DONE) return fail_or_wait(database, result, error);
    count_changes(database, rows);
    return 0;
}

int coax__sqlite_run(struct database *database, const struct sql_statement *statement,
                     bool may_write, struct sql_rows *rows, coax_sql_error *error) {
    int result = coax_cancelled();
    if (!result && !database->running)
        result = start(database, statement, rows->is_streamed, error);
    if (!result && !may_write && !sqlite3_stmt_readonly(database->running))
        return DATABASE_NEEDS_TURN;
    if (!result) result = step(database, rows, error);
    if (result <= 0) coax__sqlite_stop(database);
    return result;
}

void coax__sqlite_stop(struct database *database) {
    if (!database->running) return;
    sqlite3_reset(database->running);
    sqlite3_clear_bindings(database->running);
    database->running = NULL;
}

bool coax__sqlite_is_known_to_write(struct database *database, const char *text) {
    const struct cached *cached = coax__sql_cache_find(&database->statements, text);
    return cached && !sqlite3_stmt_readonly(cached->prepared);
}
