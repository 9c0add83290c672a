#include "clients/common/unseen.h"
#include "clients/sql/handle.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* The message was cut short, perhaps within a character. */
static void drop_last_character(char *message) {
    size_t size = strlen(message);
    while (size && (message[--size] & 0xC0) == 0x80) {}
    message[size] = '\0';
}

int coax__sql_fail(coax_sql_error *error, int code, const char *sqlstate, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    if (size >= (int)sizeof error->message) drop_last_character(error->message);
    snprintf(error->sqlstate, sizeof error->sqlstate, "%.5s", sqlstate);
    return code;
}

int coax__sql_fail_lost(coax_sql_error *error) {
    return coax__sql_fail(error, -ECONNRESET, "08006", "the connection to the server was lost");
}

static void clear(coax_sql_error *error) { error->sqlstate[0] = error->message[0] = '\0'; }

coax_sql_error *coax__sql_start(coax_sql_error *error, coax_sql_error *spare) {
    if (!error) error = spare;
    clear(error);
    return error;
}

int coax__sql_finish(const struct sql_pool *pool, coax_sql_error *error,
                     const coax_sql_error *spare, int status) {
    if (status >= 0) {
        clear(error);
    } else if (coax__sql_is_cancellation(status)) {
        coax__sql_fail(error, status, "57014", "%s", coax_strerror(status));
    } else {
        if (!error->message[0]) coax__sql_fail(error, status, "HY000", "%s", coax_strerror(status));
        if (pool && pool->options.on_error) pool->options.on_error(status, error);
        else if (error == spare && status != -COAX_ESQL_UNIQUE && status != -COAX_ESQL_RETRY)
            report_unseen("SQL", error->message);
    }
    return status;
}

bool coax__sql_is_cancellation(int status) { return status == -ECANCELED || status == -ETIMEDOUT; }
