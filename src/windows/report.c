#include "platform/platform.h"

#include <coax/error.h>

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LOG_LINE_SIZE = 1024 };

#define RETURN_TEXT(name, number, text)                                                            \
    case name: return text;

const char *coax_strerror(int error) {
    if (error < 0 && error != INT_MIN) error = -error;
    switch (error) {
        COAX__ERRORS(RETURN_TEXT)
    /* msvcrt has no text for these. */
    case EADDRINUSE: return "Address already in use";
    case EADDRNOTAVAIL: return "Cannot assign requested address";
    case EAFNOSUPPORT: return "Address family not supported by protocol";
    case EALREADY: return "Operation already in progress";
    case ECANCELED: return "Operation canceled";
    case ECONNABORTED: return "Software caused connection abort";
    case ECONNREFUSED: return "Connection refused";
    case ECONNRESET: return "Connection reset by peer";
    case EDESTADDRREQ: return "Destination address required";
    case EHOSTUNREACH: return "No route to host";
    case EINPROGRESS: return "Operation now in progress";
    case EISCONN: return "Transport endpoint is already connected";
    case EMSGSIZE: return "Message too long";
    case ENETDOWN: return "Network is down";
    case ENETUNREACH: return "Network is unreachable";
    case ENOBUFS: return "No buffer space available";
    case ENODATA: return "No data available";
    case ENOPROTOOPT: return "Protocol not available";
    case ENOTCONN: return "Transport endpoint is not connected";
    case ENOTSOCK: return "Socket operation on non-socket";
    case ENOTSUP:
    case EOPNOTSUPP: return "Operation not supported";
    case EOVERFLOW: return "Value too large for defined data type";
    case EPROTO: return "Protocol error";
    case EPROTONOSUPPORT: return "Protocol not supported";
    case EPROTOTYPE: return "Protocol wrong type for socket";
    case ESHUTDOWN: return "Cannot send after transport endpoint shutdown";
    case ETIMEDOUT: return "Connection timed out";
    default: return strerror(error);
    }
}

void coax__log(const char *format, ...) {
    int saved_errno = errno;
    char line[LOG_LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "%s\n", line);
    (void)fflush(stderr); /* msvcrt buffers it unless it is a console */
    errno = saved_errno;
}

void coax__abort(void) { abort(); }
