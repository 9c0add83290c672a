/* What the three programs need of the process that they run in. */
#ifndef CHAT_SYSTEM_H
#define CHAT_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

/* Prepares libsodium and jansson, and raises the limit on descriptors as far as it may. From then
 * on, jansson fails only for bad input. Returns 0 or an error. */
int prepare_process(void);

size_t descriptor_limit(void);

/* Never NULL: as in coax itself, a process without memory ends. */
void *allocate(size_t size);

/* Milliseconds since 1970, for times that are stored or that servers compare. */
int64_t wall_clock(void);

/* Returns: the decimal number, if the text is one from 1 to `max`; else -EINVAL. */
int parse_count(const char *text, int max);

#endif
