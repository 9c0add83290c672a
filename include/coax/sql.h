/* One interface to PostgreSQL, MySQL and SQLite. docs/sql.md is the manual.
 *
 *     coax_sql_result users;
 *     co_try co_await coax_sql_query(db, &users, "SELECT name FROM users WHERE age > $1", age);
 *     co_defer coax_sql_result_free(&users);
 *     for (size_t i = 0; i < users.count; i++) puts(coax_sql_text(users.rows[i], 0));
 *
 * Errors, besides those of cancellation:
 *     -COAX_ESQL         the database refused the statement
 *     -COAX_ESQL_UNIQUE  ... because it would have repeated a unique key
 *     -COAX_ESQL_RETRY   ... because of a deadlock or other conflict: run the transaction again
 *     -ENOTCONN          no connection could be had, and nothing was sent
 *     -ECONNRESET        the connection was lost; the statement may have run, and is not sent again
 *     -EACCES            the server refused the login
 *     -EINVAL            a misuse, which the message names
 * Threads: a pool, with its sessions and transactions, belongs to the loop that opened it. */
#ifndef COAX_SQL_H
#define COAX_SQL_H

#include <coax.h>
#include <coax/abi_each.h>

COAX__BEGIN_DECLARATIONS

/* A pool, or a session or transaction that holds one of its connections. Queries take any. */
typedef struct coax_sql coax_sql;

/* Why one call failed. A call empties it on success. If a call is given NULL for it, or for its
 * result, and the pool has no on_error, the message goes to standard error, at most ten a second;
 * but not that of cancellation, -COAX_ESQL_UNIQUE or -COAX_ESQL_RETRY. */
typedef struct coax_sql_error {
    char sqlstate[6];  /* five characters */
    char message[506]; /* the server's own, if it sent one; never holds the password */
} coax_sql_error;

/* Pools */

/* A zero field means its default. Durations may be COAX_NEVER. */
typedef struct coax_sql_options {
    size_t connections_max;     /* at most this many, opened as needed: 10 */
    int64_t connect_timeout_ns; /* for one attempt: 10 s */
    int64_t wait_timeout_ns; /* for a connection, when all are busy or the server is down: 30 s */
    int64_t idle_timeout_ns; /* closes an unused connection, unless it is the last: 5 minutes */

    /* Sees every failure but cancellation, just before the call returns: of opening the pool, and
     * of calls on it, its sessions and its transactions. */
    void (*on_error)(int code, const coax_sql_error *error);
} coax_sql_options;

/* Opens a pool for sqlite:PATH, postgres://... or mysql://..., with its first connection.
 * Returns:   0; or why that failed, with *out set to NULL. -EPROTONOSUPPORT if the program was not
 *            linked with the URL's driver.
 * Ownership: url and options, which may be NULL, are copied.
 * Cancel:    safe. */
co_async int coax_sql_open(coax_sql **out, const char *url, const coax_sql_options *options,
                           coax_sql_error *error);

/* Frees a pool, a session or a transaction. NULL is allowed.
 * A pool fails the calls that still wait for a connection with -ENOTCONN, and waits until the
 * others have ended and its sessions and transactions are closed. A session or transaction rolls
 * back what was not committed, after those begun inside it, and the connection's next user sees
 * none of its settings.
 * Cancel: has no effect on it. */
co_async void coax_sql_close(coax_sql *db);

typedef enum coax_sql_dialect {
    COAX_SQL_SQLITE,
    COAX_SQL_POSTGRES,
    COAX_SQL_MYSQL
} coax_sql_dialect;

coax_sql_dialect coax_sql_dialect_of(const coax_sql *db);

/* Values */

typedef enum coax_sql_type {
    COAX_SQL_NULL,
    COAX_SQL_INTEGER,
    COAX_SQL_REAL,
    COAX_SQL_TEXT,
    COAX_SQL_BLOB
} coax_sql_type;

/* A zeroed value is NULL. It borrows its bytes. */
typedef struct coax_sql_value {
    coax_sql_type type;
    __extension__ union {
        int64_t integer;
        double real;
    };
    const char *data; /* of text, in UTF-8, or of a blob */
    size_t size;
} coax_sql_value;

/* The value of any integer, float, double, C string (NULL if the pointer is), coax_view (as text),
 * NULL or coax_sql_value. Queries refuse an integer above INT64_MAX, and any other void pointer. */
/* clang-format off */
#define coax_sql_value_of(x)                                                                       \
    __extension__ _Generic((x),                                                                    \
        _Bool: coax__sql_signed, char: coax__sql_signed, signed char: coax__sql_signed,            \
        short: coax__sql_signed, int: coax__sql_signed, long: coax__sql_signed,                    \
        long long: coax__sql_signed, unsigned char: coax__sql_signed,                              \
        unsigned short: coax__sql_signed, unsigned: coax__sql_signed,                              \
        unsigned long: coax__sql_unsigned, unsigned long long: coax__sql_unsigned,                 \
        float: coax__sql_double, double: coax__sql_double,                                         \
        char *: coax__sql_string, const char *: coax__sql_string,                                  \
        coax_view: coax__sql_view, void *: coax__sql_null, coax_sql_value: coax__sql_same)(x)
/* clang-format on */

/* Bytes, and text that need not end in a NUL. */
COAX__INLINE coax_sql_value coax_sql_bytes(const void *data, size_t size) {
    return (coax_sql_value){.type = COAX_SQL_BLOB, .data = (const char *)data, .size = size};
}
COAX__INLINE coax_sql_value coax_sql_chars(const char *text, size_t size) {
    return (coax_sql_value){.type = COAX_SQL_TEXT, .data = text, .size = size};
}

/* Rows */

typedef struct coax_sql_row {
    size_t columns;
    const char *const *names;
    /* One for each column. Unless it is NULL, each has `data`, followed by a NUL: for a number, its
     * decimal text. Booleans are integers; dates, decimals and the like are text. */
    const coax_sql_value *values;
} coax_sql_row;

/* Columns count from 0, and one that does not exist reads as NULL. NULL gives 0 or a null pointer.
 * Text is read as a decimal number, or 0. A real loses its fraction, and stops at the limits. */
_Bool coax_sql_is_null(coax_sql_row row, size_t column);
int64_t coax_sql_int(coax_sql_row row, size_t column);
double coax_sql_real(coax_sql_row row, size_t column);
const char *coax_sql_text(coax_sql_row row, size_t column);
const void *coax_sql_blob(coax_sql_row row, size_t column, size_t *size);

/* Returns: the first column of that name, or row.columns. */
size_t coax_sql_column(coax_sql_row row, const char *name);

/* A query fills all of it, so it needs no setting up. */
typedef struct coax_sql_result {
    size_t count;
    const coax_sql_row *rows;
    int64_t affected;  /* rows that an INSERT, UPDATE or DELETE matched */
    int64_t insert_id; /* the key that an INSERT generated; on PostgreSQL, use RETURNING */
    coax_sql_error error;
} coax_sql_result;

/* Frees the rows, and leaves none. Only a query that succeeded with rows needs it, before its
 * result is dropped or used again; after any other it does no harm. */
void coax_sql_result_free(coax_sql_result *result);

/* Queries */

/* co_async int coax_sql_query(coax_sql *db, coax_sql_result *result, const char *sql, VALUE...);
 * Runs one statement, with $1, $2... bound to up to 15 values that coax_sql_value_of takes.
 * On a pool it is its own transaction, and BEGIN, SET and their like are refused.
 * Returns:   0, or an error that result->error describes. result may be NULL.
 * Ownership: sql and the values are borrowed until the call completes.
 * Cancel:    not safe: the statement may have run. No other call is affected. */
#define coax_sql_query(db, result, ...) coax_sql_query_values(db, result, COAX__SQL(__VA_ARGS__))

co_async int coax_sql_query_values(coax_sql *db, coax_sql_result *result, const char *sql,
                                   const coax_sql_value *values, size_t count);

/* The same as an async generator, in constant memory, on a connection of its own:
 *
 *     co_try co_for (coax_sql_row row, coax_sql_rows(db, &error, "SELECT ... $1", id)) ...
 *
 * A statement that writes runs to its end before the first row, and so is held in memory.
 * Until it ends, other calls on the same session or transaction fail with -EBUSY.
 * Ownership: a row is valid until the next is asked for. */
#define coax_sql_rows(db, error, ...) coax_sql_rows_values(db, error, COAX__SQL(__VA_ARGS__))

co_async co_generator coax_sql_row coax_sql_rows_values(coax_sql *db, coax_sql_error *error,
                                                        const char *sql,
                                                        const coax_sql_value *values, size_t count);

/* Transactions and sessions
 *
 *     coax_sql *transaction;
 *     co_try co_await coax_sql_begin(db, &transaction, &error);
 *     co_defer co_await coax_sql_close(transaction);
 *     co_try co_await coax_sql_query(transaction, ...);
 *     return co_await coax_sql_commit(transaction, &error);
 *
 * Tasks that share one take turns, in the order in which their calls began. */

/* Begins a transaction, or inside one a savepoint. Once a statement in it has failed or been
 * cancelled, later ones and the commit fail too, with SQLSTATE 25P02, on every database.
 * Returns: 0, or an error with *out set to NULL.
 * Cancel:  safe, but it counts as a failure in an outer transaction. */
co_async int coax_sql_begin(coax_sql *db, coax_sql **out, coax_sql_error *error);

/* Commits. Whatever the result, only coax_sql_close may follow.
 * Cancel: not safe. After cancellation or -ECONNRESET it may have committed. */
co_async int coax_sql_commit(coax_sql *transaction, coax_sql_error *error);

/* Takes a connection out of the pool, for settings, temporary tables, locks or the native handle.
 * Returns: 0, or an error with *out set to NULL.
 * Cancel:  safe. */
co_async int coax_sql_acquire(coax_sql *pool, coax_sql **out, coax_sql_error *error);

/* Returns: the PGconn *, MYSQL * or sqlite3 * of a session or transaction, for use between calls
 *          and until it ends; NULL for a pool. Calls on it that block belong in co_offload. */
void *coax_sql_native(coax_sql *db);

/* The rest is not API. */

#define COAX__SQL_UNBINDABLE ((coax_sql_type)(COAX_SQL_BLOB + 1))

COAX__INLINE coax_sql_value coax__sql_signed(int64_t n) {
    return (coax_sql_value){.type = COAX_SQL_INTEGER, .integer = n};
}
COAX__INLINE coax_sql_value coax__sql_unsigned(uint64_t n) {
    return (coax_sql_value){.type = n > INT64_MAX ? COAX__SQL_UNBINDABLE : COAX_SQL_INTEGER,
                            .integer = (int64_t)n};
}
COAX__INLINE coax_sql_value coax__sql_double(double n) {
    return (coax_sql_value){.type = COAX_SQL_REAL, .real = n};
}
COAX__INLINE coax_sql_value coax__sql_null(const void *pointer) {
    return (coax_sql_value){.type = pointer ? COAX__SQL_UNBINDABLE : COAX_SQL_NULL};
}
COAX__INLINE coax_sql_value coax__sql_string(const char *text) {
    return text ? coax_sql_chars(text, __builtin_strlen(text)) : coax__sql_null(text);
}
COAX__INLINE coax_sql_value coax__sql_view(coax_view text) {
    return coax_sql_chars(text.data, text.size);
}
COAX__INLINE coax_sql_value coax__sql_same(coax_sql_value value) { return value; }

/* sql, a, b  =>  sql, (const coax_sql_value[]){a, b, padding}, 2 */
#define COAX__SQL(...) COAX__SQL_PADDED(__VA_ARGS__, 0)
#define COAX__SQL_PADDED(sql, ...)                                                                 \
    sql, (const coax_sql_value[]){COAX__EACH(coax_sql_value_of, __VA_ARGS__)},                     \
        COAX__COUNT(__VA_ARGS__) - 1

COAX__END_DECLARATIONS

#endif
