/* A channel whose size depends on how this one file is compiled. */
#include "application.h"

#ifndef CAPACITY
#define CAPACITY 1
#endif
#ifndef ITEM
#define ITEM char
#endif

co_async int application(void) {
    coax_channel_free(coax_channel_new(ITEM, CAPACITY));
    return CAPACITY * sizeof(ITEM) != 4096;
}
