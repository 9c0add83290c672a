/* A hierarchical timing wheel. A timer sits at the level of the highest digit in which its tick
 * differs from the wheel's, and moves down when the wheel reaches its slot. Arming is O(1), and
 * disarming is just unlinking: a slot's bit only says that it may be occupied. */
#ifndef COAX_RUNTIME_TIMERS_H
#define COAX_RUNTIME_TIMERS_H

#include "platform/platform.h"

#include <coax/abi.h>

#include <stdbool.h>

enum {
    COAX__TICK_BITS = 19, /* 0.52 ms */
    COAX__WHEEL_SLOTS = 1 << COAX__DIGIT_BITS,
    COAX__WHEEL_LEVELS = (63 - COAX__TICK_BITS) / COAX__DIGIT_BITS + 1, /* for any int64_t time */
};

enum coax__timer_owner { COAX__SLEEP_TIMER, COAX__SCOPE_TIMER };

struct coax__wheel {
    uint64_t tick;
    coax__slot_bits maybe_occupied[COAX__WHEEL_LEVELS];
    coax__link slots[COAX__WHEEL_LEVELS][COAX__WHEEL_SLOTS]; /* valid only where the bit is set */
};

/* The time a positive duration from now, erring late. */
int64_t coax__deadline_after(int64_t ns);

/* `when` must lie after the last expiry. */
void coax__arm_timer(struct coax__wheel *wheel, coax__node *timer, enum coax__timer_owner owner,
                     int64_t when);

/* Valid just after coax__next_expiry, which clears the bits of empty slots up to the first. */
static inline bool coax__has_timers(const struct coax__wheel *wheel) {
    for (unsigned level = 0; level < COAX__WHEEL_LEVELS; level++)
        if (wheel->maybe_occupied[level]) return true;
    return false;
}

/* When an armed timer is due, or COAX_NEVER. */
static inline int64_t coax__due_time(const coax__node *timer) {
    return timer->u.due > INT64_MAX ? INT64_MAX : (int64_t)timer->u.due & ~COAX__SCOPE_TIMER;
}

/* When the wheel next needs to turn, or COAX_NEVER. */
int64_t coax__next_expiry(struct coax__wheel *wheel);

/* Wakes the sleepers and cancels the scopes that are due, earliest tick first. */
struct coax__loop;
void coax__fire_timers(struct coax__loop *loop, int64_t now);

#endif
