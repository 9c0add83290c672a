/* For tests that must hold whether or not their awaits really suspend. */
#ifndef COAX_TESTS_SCENARIO_H
#define COAX_TESTS_SCENARIO_H

#include "check.h"

#include <coax.h>
#include <errno.h>
#include <stdbool.h>

static bool really_suspends = true;
static char events[1024];

static inline void note(const char *event) {
    strncat(events, event, sizeof events - strlen(events) - 1);
}

static inline int noted(const char *event, int value) {
    note(event);
    return value;
}

/* Checks what has been noted since the last check. */
#define CHECK_EVENTS(expected) (CHECK_TEXT(expected, events), (void)(events[0] = '\0'))

/* So that a value left on the native stack across a suspension does not survive by luck. */
__attribute__((noinline, unused)) static void overwrite_stack(void) {
    volatile char garbage[4096];
    for (size_t i = 0; i < sizeof garbage; i++) garbage[i] = 0x5A;
}

static inline co_async void pause_once(void) {
    if (!really_suspends) return;
    co_await coax_reschedule();
    overwrite_stack();
}

static inline co_async int later(int value) {
    co_await pause_once();
    return value;
}

static inline co_async int noted_later(const char *event, int value) {
    co_await pause_once();
    return noted(event, value);
}

static inline co_async void both_ways(co_async void (*scenario)(void)) {
    for (int way = 0; way < 2; way++) {
        really_suspends = way;
        events[0] = '\0';
        co_await scenario();
    }
}

#endif
