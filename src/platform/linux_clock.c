#define _GNU_SOURCE
#include "platform/clock.h"
#include "platform/platform.h"

#include <coax/clock.h>

#include <time.h>

enum {
    /* Readings that a task gets of the virtual clock before it moves, so that a loop which waits
     * for it comes to an end. */
    STILL_READINGS = 100,
    /* It starts at a multiple of this, so that timers round in the same way in each run. */
    VIRTUAL_START_BITS = 32,
};

static _Thread_local struct {
    int64_t virtual_now; /* 0 unless time is virtual */
    int64_t lead;        /* over the system's clock, otherwise */
    unsigned readings;
} local;

static _Thread_local uint64_t cycles_at_reading;

int64_t coax__real_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * COAX_SECOND + now.tv_nsec;
}

int64_t coax_now(void) {
    if (!local.virtual_now) return coax__real_now() + local.lead;
    if (local.readings < STILL_READINGS) local.readings++;
    else local.virtual_now += COAX_MICROSECOND;
    return local.virtual_now;
}

bool coax__is_virtual_time(void) { return local.virtual_now; }

void coax__set_virtual_time(bool is_on) {
    int64_t now = coax_now();
    if (local.virtual_now) local.lead = now - coax__real_now();
    local.virtual_now = is_on ? ((now >> VIRTUAL_START_BITS) + 1) << VIRTUAL_START_BITS : 0;
    local.readings = 0;
    cycles_at_reading = 0;
}

void coax__tick_virtual_clock(void) {
    if (local.virtual_now) local.virtual_now += COAX_MICROSECOND;
    local.readings = 0;
}

void coax__move_clock_to(int64_t when) {
    int64_t now = local.virtual_now ? local.virtual_now : coax_now();
    if (when > INT64_MAX / 4 * 3) when = INT64_MAX / 4 * 3; /* so that time can still pass */
    if (when <= now) return;
    *(local.virtual_now ? &local.virtual_now : &local.lead) += when - now;
    local.readings = 0;
    cycles_at_reading = 0;
}

#ifdef __x86_64__

/* The time-stamp counter is read in under half the time of the clock, and needs no calibrating to
 * give a bound: it runs at 1 GHz or more, so fewer cycles than this mean fewer nanoseconds. */
enum { CYCLES_TRUSTED = 65536 };

int64_t coax__now_or_later(void) {
    static _Thread_local int64_t reading;
    uint64_t cycles = __builtin_ia32_rdtsc();
    if (cycles - cycles_at_reading >= CYCLES_TRUSTED) {
        if (local.virtual_now) return coax_now();
        cycles_at_reading = cycles;
        reading = coax_now();
    }
    return reading + CYCLES_TRUSTED;
}

#else

int64_t coax__now_or_later(void) { return coax_now(); }

#endif
