#ifndef COAX_REDIS_ERRORS_H
#define COAX_REDIS_ERRORS_H

#include <coax/redis.h>

#include <errno.h>
#include <stdbool.h>

/* These fill in *error, and return the code. */
__attribute__((format(printf, 3, 4))) int coax__redis_explain(coax_redis_error *error, int code,
                                                              const char *format, ...);
int coax__redis_server_error(coax_redis_error *error, const char *text);

/* Ends a public call. Gives *error the message that the result should have, unless it has it. */
static inline int coax__redis_conclude(coax_redis_error *error, int result) {
    if (!result) error->message[0] = '\0';
    else if (!error->message[0]) coax__redis_explain(error, result, "%s", coax_strerror(result));
    return result;
}

/* The same, and copies it to the caller's own or, if that is NULL, to standard error. */
int coax__redis_report(coax_redis_error *callers, coax_redis_error *error, int result);

static inline bool coax__redis_is_cancellation(int result) {
    return (result == -ECANCELED || result == -ETIMEDOUT) && coax_cancelled();
}

/* Whether the server's message has this code, which is its first word. */
bool coax__redis_error_is(const coax_redis_error *error, const char *code);

#endif
