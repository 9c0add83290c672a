/* One connection to MySQL or MariaDB.
 *
 * Connector/C runs each call on a stack of its own, and suspends it when the socket is not ready. A
 * call cannot be abandoned, so none is given a task's memory: a cancelled task leaves its call
 * suspended, for `settle` or `close` to finish. */
#ifndef COAX_MYSQL_CONNECTION_H
#define COAX_MYSQL_CONNECTION_H

#include "clients/mysql/settings.h"
#include "clients/sql/cache.h"
#include "clients/sql/driver.h"

#include <errno.h>
#include <mysql.h>

enum call {
    CALL_NONE,
    CALL_RESET,
    CALL_PREPARE,
    CALL_CLOSE_PREPARED,
    /* The rest work on `prepared`, or without it on a statement that is sent as text. */
    CALL_EXECUTE,
    CALL_FETCH,
    CALL_NEXT_RESULT,
};

/* Where a prepared statement puts a column of its row. */
struct cell {
    union {
        int64_t integer;
        double real;
        char text[256]; /* a longer one is fetched separately */
    };
    unsigned long size;
    my_bool is_null;
};

struct connection {
    MYSQL *handle;
    struct mysql_settings settings;
    coax_address server;
    int descriptor; /* a copy, since a call that fails closes the library's under the watch */
    coax_watch *watch;
    bool has_tls;
    struct sql_cache statements;

    enum call call; /* the last, until its outcome has been dealt with */
    int waits_for;  /* MYSQL_WAIT_ bits; 0 once the call has returned */
    int outcome;    /* its return value: 0 on success, or MYSQL_NO_DATA after the last row */
    char *text;     /* of the statement that is being prepared or sent */
    MYSQL_STMT *prepared;
    bool changes_rows; /* so the rows that it returns are the affected ones */

    /* The result being read */
    size_t result_count;
    unsigned columns;
    const MYSQL_FIELD *fields;
    MYSQL_RES *text_result;
    MYSQL_ROW text_row;
    struct cell *cells;
    unsigned cell_count;
};

/* connect.c */

/* Logs in at one address, or at the settings' socket, and sets *out. Returns 0; -EHOSTUNREACH if
 * nothing answered there; or another error. */
co_async int coax__mysql_log_in(MYSQL **out, const struct mysql_settings *settings,
                                const coax_address *address, bool has_alternative,
                                coax_sql_error *error);

/* calls.c */

/* Makes the call, as far as it goes without waiting. */
void coax__mysql_start(struct connection *self, enum call call);

/* Takes rows for as long as they are at hand, and up to a bound. After each, the fetch of the next
 * is started. `take` returns 0 to go on; anything else is returned. */
int coax__mysql_take_rows(struct connection *self, int (*take)(struct connection *, void *),
                          void *data);

/* Waits until the call has returned. Gives 0, or the cancellation. */
co_async int coax__mysql_finish(struct connection *self);

/* Ends a statement in any state, and with it the connection. */
void coax__mysql_break_off(struct connection *self);

/* Describes the failure of the last call on the handle, and returns its error. */
int coax__mysql_fail(MYSQL *handle, MYSQL_STMT *prepared, coax_sql_error *error);

/* results.c */

/* Goes on from a CALL_EXECUTE, or from where it left off, as the driver's `fetch`. Without `rows`,
 * they are dropped. */
co_async int coax__mysql_read(struct connection *self, struct sql_rows *rows,
                              coax_sql_error *error);

/* statement.c */

/* The driver's `execute`. */
co_async int coax__mysql_execute(void *connection, const struct sql_statement *statement,
                                 struct sql_rows *rows, coax_sql_error *error);

/* Frees the cached statements, once the server has forgotten them. */
void coax__mysql_free_statements(struct connection *self);

static inline int coax__mysql_out_of_memory(coax_sql_error *error) {
    return coax__sql_fail(error, -ENOMEM, "HY001", "out of memory");
}

#endif
