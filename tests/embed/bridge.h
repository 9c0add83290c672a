/* A header that C and C++ share. */
#ifndef COAX_TESTS_EMBED_BRIDGE_H
#define COAX_TESTS_EMBED_BRIDGE_H

#include <coax.h>

#ifdef __cplusplus
extern "C" {
#endif

struct point {
    int x, y, z;
};

/* Awaits `start`, then adds what comes on the channel until it is closed. */
co_async int add_up(coax_start_function *start, void *data, coax_channel(struct point) points);

coax_task *add_up_task(int *sum, coax_start_function *start, void *data,
                       coax_channel(struct point) points);

coax_iterator(int) count_to(int last);

#ifdef __cplusplus
}
#endif

#endif
