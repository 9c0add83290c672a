/* A file of its own, so that only a program that asks for an error's text needs the C library's. */
#include <coax/error.h>

#include <limits.h>
#include <string.h>

const char *coax_strerror(int error) {
    return strerror(error < 0 && error != INT_MIN ? -error : error);
}
