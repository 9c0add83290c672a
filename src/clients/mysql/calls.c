/* Connector/C's pairs of _start and _cont functions, as one call that can be awaited. */
#include "clients/mysql/connection.h"

#include "common/sigpipe.h"

#include <errmsg.h>
#include <mysqld_error.h>
#include <openssl/err.h>
#include <string.h>
#include <sys/socket.h>

enum { ROWS_PER_TURN = 256 };

/* Starts the function or, with the events that are `ready`, continues it. */
#define STEP(function, result, object, ...)                                                        \
    (ready ? function##_cont(result, object, ready)                                                \
           : function##_start(result, object, ##__VA_ARGS__))

static int step_text(struct connection *self, int ready) {
    int *outcome = &self->outcome;
    if (self->call == CALL_NEXT_RESULT) return STEP(mysql_next_result, outcome, self->handle);
    if (self->call == CALL_EXECUTE)
        return STEP(mysql_real_query, outcome, self->handle, self->text, strlen(self->text));
    int waits_for = STEP(mysql_fetch_row, &self->text_row, self->text_result);
    if (!waits_for) *outcome = self->text_row ? 0 : mysql_errno(self->handle) ? 1 : MYSQL_NO_DATA;
    return waits_for;
}

static int step_prepared(struct connection *self, int ready) {
    int *outcome = &self->outcome;
    MYSQL_STMT *prepared = self->prepared;
    my_bool unused;
    switch (self->call) {
    case CALL_FETCH: return STEP(mysql_stmt_fetch, outcome, prepared);
    case CALL_EXECUTE: return STEP(mysql_stmt_execute, outcome, prepared);
    case CALL_NEXT_RESULT: return STEP(mysql_stmt_next_result, outcome, prepared);
    case CALL_CLOSE_PREPARED: return STEP(mysql_stmt_close, &unused, prepared);
    default: return STEP(mysql_stmt_prepare, outcome, prepared, self->text, strlen(self->text));
    }
}

static void step(struct connection *self, int ready) {
    if (self->call == CALL_RESET)
        self->waits_for = STEP(mysql_reset_connection, &self->outcome, self->handle);
    else self->waits_for = self->prepared ? step_prepared(self, ready) : step_text(self, ready);
}

/* Under TLS the library writes without MSG_NOSIGNAL, even while it reads. And it takes an error
 * that another connection left in the thread's queue for its own. */
static void enter_library(const struct connection *self, struct coax__sigpipe_guard *guard) {
    if (!self->has_tls) return;
    ERR_clear_error();
    coax__block_sigpipe(guard);
}

static void leave_library(const struct connection *self, const struct coax__sigpipe_guard *guard) {
    if (self->has_tls) coax__restore_sigpipe(guard, mysql_errno(self->handle));
}

static void guarded_step(struct connection *self, int ready) {
    struct coax__sigpipe_guard guard;
    enter_library(self, &guard);
    step(self, ready);
    leave_library(self, &guard);
}

void coax__mysql_start(struct connection *self, enum call call) {
    self->call = call;
    guarded_step(self, 0);
}

int coax__mysql_take_rows(struct connection *self, int (*take)(struct connection *, void *),
                          void *data) {
    struct coax__sigpipe_guard guard;
    enter_library(self, &guard);
    int result = 0;
    for (int i = 0; i < ROWS_PER_TURN && !result && !self->waits_for; i++) {
        if (self->outcome && self->outcome != MYSQL_DATA_TRUNCATED) break;
        result = take(self, data);
        step(self, 0);
    }
    leave_library(self, &guard);
    return result;
}

/* No timeout is set in the library, so a call waits either to read or to write. */
co_async int coax__mysql_finish(struct connection *self) {
    while (self->waits_for) {
        bool writes = self->waits_for & MYSQL_WAIT_WRITE;
        co_try co_await coax_watch_wait(self->watch, writes ? COAX_WRITABLE : COAX_READABLE);
        guarded_step(self, writes ? MYSQL_WAIT_WRITE : MYSQL_WAIT_READ);
    }
    return 0;
}

/* Once the socket is shut down, no call has anything to wait for. */
void coax__mysql_break_off(struct connection *self) {
    struct coax__sigpipe_guard guard;
    coax__block_sigpipe(&guard);
    if (self->call != CALL_NONE) shutdown(self->descriptor, SHUT_RDWR);
    while (self->waits_for) step(self, self->waits_for & (MYSQL_WAIT_READ | MYSQL_WAIT_WRITE));
    mysql_free_result(self->text_result);
    mysql_close(self->handle);
    coax__restore_sigpipe(&guard, true);
}

static bool ends_connection(unsigned number, const char *sqlstate) {
    enum { MYSQL_CLIENT_INTERACTION_TIMEOUT = 4031 };
    return IS_MYSQL_ERROR(number) || IS_MARIADB_ERROR(number) || !strncmp(sqlstate, "08", 2) ||
           number == ER_CONNECTION_KILLED || number == MYSQL_CLIENT_INTERACTION_TIMEOUT;
}

static int error_for(unsigned number) {
    switch (number) {
    case ER_DUP_KEY:
    case ER_DUP_ENTRY:
    case ER_DUP_UNIQUE:
    case ER_DUP_ENTRY_WITH_KEY_NAME: return -COAX_ESQL_UNIQUE;
    case ER_CHECKREAD:
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT: return -COAX_ESQL_RETRY;
    default: return -COAX_ESQL;
    }
}

/* An error between two rows is told only to the connection, and some only to the statement. */
int coax__mysql_fail(MYSQL *handle, MYSQL_STMT *prepared, coax_sql_error *error) {
    bool of_handle = mysql_errno(handle) || !prepared;
    unsigned number = of_handle ? mysql_errno(handle) : mysql_stmt_errno(prepared);
    const char *sqlstate = of_handle ? mysql_sqlstate(handle) : mysql_stmt_sqlstate(prepared);
    const char *message = of_handle ? mysql_error(handle) : mysql_stmt_error(prepared);
    if (!ends_connection(number, sqlstate))
        return coax__sql_fail(error, error_for(number), sqlstate, "%s", message);
    return coax__sql_fail(error, -ECONNRESET, strcmp(sqlstate, "HY000") ? sqlstate : "08006", "%s",
                          message);
}
