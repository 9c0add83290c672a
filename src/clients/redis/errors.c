#include "clients/redis/errors.h"

#include "clients/common/unseen.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int coax__redis_explain(coax_redis_error *error, int code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return code;
}

int coax__redis_server_error(coax_redis_error *error, const char *text) {
    /* Redis quotes the arguments of a command that it does not know, and that may be AUTH. */
    const char *quote = strstr(text, ", with args beginning with");
    return coax__redis_explain(error, -COAX_EREDIS, "%.*s", quote ? (int)(quote - text) : -1, text);
}

int coax__redis_report(coax_redis_error *callers, coax_redis_error *error, int result) {
    coax__redis_conclude(error, result);
    if (callers) *callers = *error;
    else if (result && !coax__redis_is_cancellation(result)) report_unseen("Redis", error->message);
    return result;
}

bool coax__redis_error_is(const coax_redis_error *error, const char *code) {
    size_t size = strlen(code);
    return strncmp(error->message, code, size) == 0 && error->message[size] == ' ';
}
