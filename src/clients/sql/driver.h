/* What the pool needs of a database, and what it offers a driver in return. A driver knows one
 * connection; waiting, reconnecting, transactions and results are the pool's.
 *
 * 1. A connection is used by one call at a time, always from the pool's loop.
 * 2. A call that fails describes why with coax__sql_fail. For cancellation, it just returns the
 *    error, as soon as nothing refers to the statement or the rows any more.
 * 3. After `execute` or `fetch` has been cancelled, the next call is `settle` or `close`;
 *    after SQL_MORE_ROWS, one of those or `fetch`. After -ECONNRESET it is `close`. After any other
 *    result the connection is ready for the next statement.
 * 4. A driver never sends a statement again that may have had an effect. */
#ifndef COAX_SQL_DRIVER_H
#define COAX_SQL_DRIVER_H

#include <coax/sql.h>

#include <stdbool.h>

struct sql_statement {
    const char *text; /* with $1, $2...; more than one statement, or a wrong count, is an error */
    const coax_sql_value *values; /* `data` may be NULL if `size` is 0, and has no final NUL */
    size_t count;
    bool is_plain;           /* a read or write that leaves the connection as it was */
    bool is_large;           /* its values pass SQL_LARGE_SIZE */
    bool is_read_only;       /* it was in a batch before, so the server must not let it write */
    unsigned schema_version; /* changes when any of the pool's connections may have altered one */
};

/* Gathers a result. The functions that fill it work on any thread, and copy what they are given. */
struct sql_rows {
    int64_t affected, insert_id; /* for the driver to set */
    bool is_streamed;            /* this and the next two are for it to read */
    size_t columns, count;

    const char **names;
    struct sql_list *list;
    size_t capacity; /* of the list */
    coax_sql_value *next_value;
    size_t size; /* of all that is in the blocks */
    struct sql_room {
        struct sql_block *block; /* the newest */
        char *start;
        size_t size;
    } room, room_after_names;
};

/* Names the next of so many columns. All come before the first row, in `execute`. This and the
 * following return 0 or -ENOMEM. */
int coax__sql_add_column(struct sql_rows *rows, const char *name, size_t columns);

/* Begins a row. A value for each column must follow. */
int coax__sql_add_row(struct sql_rows *rows);

/* A value travels in registers: copying a struct that was just written stalls the processor. */
int coax__sql_add_fields(struct sql_rows *rows, coax_sql_type type, int64_t bits, const char *data,
                         size_t size);

/* A number needs no `data`. */
COAX__INLINE int coax__sql_add_value(struct sql_rows *rows, coax_sql_value value) {
    return coax__sql_add_fields(rows, value.type, value.integer, value.data, value.size);
}

/* Adds text or a blob, and returns where to write its bytes; NULL if there is no memory. */
char *coax__sql_add_unwritten(struct sql_rows *rows, coax_sql_type type, size_t size);

/* Whether to stop after this row and return SQL_MORE_ROWS. Only ever true if is_streamed. */
bool coax__sql_is_full(const struct sql_rows *rows);

enum { SQL_MORE_ROWS = 1, SQL_STOP_MAY_LINGER };

/* Copying more bytes than this would hold up the loop, and is left to the blocking pool. */
enum { SQL_LARGE_SIZE = 1024 * 1024 };

/* Fills *error, which is never NULL in a driver, and returns `code`: one of those that coax/sql.h
 * lists, or -ENOMEM. From `connect`, a refused login is -EACCES, a bad URL -EINVAL, and the rest
 * -ENOTCONN or the system's error. The message must not quote the URL.
 * Threads: any. */
__attribute__((format(printf, 4, 5))) int
coax__sql_fail(coax_sql_error *error, int code, const char *sqlstate, const char *format, ...);

/* The same for -ECONNRESET, when there is no more to say. */
int coax__sql_fail_lost(coax_sql_error *error);

bool coax__sql_is_cancellation(int status);

struct sql_batch;

struct sql_driver {
    coax_sql_dialect dialect;
    const char *begin; /* the statement that starts a transaction which may write */

    /* Optional: the most connections that this URL can have, such as 1 for a database in memory. */
    size_t (*connection_limit)(const char *url);

    /* Optional: returns the URL for the pool to keep, from malloc, such as with an absolute path.
     */
    char *(*pin_url)(const char *url);

    /* The URL is whole, scheme included. The pool sets the timeout. */
    co_async int (*connect)(void **out, const char *url, coax_sql_error *error);

    /* Frees the connection, in any state, without waiting for the server. It runs shielded. */
    co_async void (*close)(void *connection);

    /* Runs a statement, adding its rows until they end (0) or, if they are streamed, until they are
     * full or no more are at hand (SQL_MORE_ROWS). `fetch` then goes on, with the values taken out.
     * The statement is valid only during `execute`. BEGIN, COMMIT, ROLLBACK, SAVEPOINT, RELEASE
     * SAVEPOINT and ROLLBACK TO SAVEPOINT come this way too. */
    co_async int (*execute)(void *connection, const struct sql_statement *statement,
                            struct sql_rows *rows, coax_sql_error *error);
    co_async int (*fetch)(void *connection, struct sql_rows *rows, coax_sql_error *error);

    /* Gets rid of an unfinished statement, so that neither its reply nor a request to stop it can
     * reach the next. It should stop the server's work, but with `keep_transaction` must do nothing
     * that undoes the open transaction. Returns 0; SQL_STOP_MAY_LINGER if it cannot be sure about
     * the request; or an error, on which the pool closes the connection. */
    co_async int (*settle)(void *connection, bool keep_transaction);

    /* Optional: undoes settings, temporary tables and locks, outside a transaction. It follows a
     * session, and any statement but a plain read or write. On an error, the pool closes it. */
    co_async int (*reset)(void *connection);

    /* Neither waits. `is_alive` is asked of an idle connection before each use, so that one which
     * the server has closed fails nobody. */
    bool (*is_alive)(void *connection);
    bool (*in_transaction)(void *connection);

    void *(*native)(void *connection);

    /* Optional: runs a batch as batch.h describes. */
    co_async int (*execute_batch)(void *connection, struct sql_batch *batch);
};

/* The pool refers to these weakly; linking a driver's library pulls its own in. */
extern const struct sql_driver coax__sqlite_driver, coax__postgres_driver, coax__mysql_driver;

#endif
