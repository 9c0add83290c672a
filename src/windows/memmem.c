#include "posix.h"

#include <string.h>

void *coax__memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size) {
    if (size < wanted_size) return NULL;
    const char *end = (const char *)bytes + size - wanted_size + 1;
    char first = *(const char *)wanted;
    for (const char *at = bytes; (at = memchr(at, first, (size_t)(end - at))); at++)
        if (memcmp(at, wanted, wanted_size) == 0) return (void *)at;
    return NULL;
}
