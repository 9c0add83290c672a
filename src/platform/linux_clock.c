#define _GNU_SOURCE
#include "platform/platform.h"

#include <coax/clock.h>

#include <time.h>

int64_t coax_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * COAX_SECOND + now.tv_nsec;
}

#ifdef __x86_64__

/* The time-stamp counter is read in under half the time of the clock, and needs no calibrating to
 * give a bound: it runs at 1 GHz or more, so fewer cycles than this mean fewer nanoseconds. */
enum { CYCLES_TRUSTED = 65536 };

int64_t coax__now_or_later(void) {
    static _Thread_local uint64_t cycles_at_reading;
    static _Thread_local int64_t reading;
    uint64_t cycles = __builtin_ia32_rdtsc();
    if (cycles - cycles_at_reading >= CYCLES_TRUSTED) {
        cycles_at_reading = cycles;
        reading = coax_now();
    }
    return reading + CYCLES_TRUSTED;
}

#else

int64_t coax__now_or_later(void) { return coax_now(); }

#endif
