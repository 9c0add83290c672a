/* Errors are negative errno values, or one of coax's own below them. */
#ifndef COAX_ERROR_H
#define COAX_ERROR_H

#include <coax/errors/dns.h>
#include <coax/errors/redis.h>
#include <coax/errors/sql.h>
#include <coax/errors/tls.h>
#include <coax/keywords.h>

/* The one value that coax returns and <errno.h> lacks there. The number is Winsock's. */
#if defined(_WIN32) && !defined(ESHUTDOWN)
#define ESHUTDOWN 10058
#endif

/* Each entry is a name, a number and a text. Like errno values they are positive, and are returned
 * negated: -COAX_EDNS_NOT_FOUND. */
#define COAX__ERRORS(X)                                                                            \
    COAX__DNS_ERRORS(X) COAX__TLS_ERRORS(X) COAX__SQL_ERRORS(X) COAX__REDIS_ERRORS(X)
#define COAX__ERROR_CONSTANT(name, number, text) name = (number),
enum { COAX__ERRORS(COAX__ERROR_CONSTANT) };

/* Returns: a description of the error, which the caller must not change or free.
 * Threads: any. */
const char *coax_strerror(int error);

/* Receives a task's negative int result that nobody took, cancellation excepted, with the place
 * where the task was spawned or made. */
typedef void coax_error_hook(int error, const char *file, int line);

/* Replaces the hook. NULL restores the default, which writes a line to standard error, at most ten
 * a second.
 * Threads: call it before any other thread uses coax. */
void coax_set_error_hook(coax_error_hook *hook);

#endif
