#include "platform/platform.h"

#include <coax/error.h>

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LOG_LINE_SIZE = 1024 };

#define RETURN_TEXT(name, number, text)                                                            \
    case name: return text;

const char *coax_strerror(int error) {
    if (error < 0 && error != INT_MIN) error = -error;
    switch (error) {
        COAX__ERRORS(RETURN_TEXT)
    case ETIMEDOUT: return "Operation timed out"; /* it need not have been a connection */
    default: return coax__errno_text(error);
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
