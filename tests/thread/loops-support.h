/* What the tests of loops and shared channels have in common. */
#ifndef COAX_TESTS_THREAD_LOOPS_SUPPORT_H
#define COAX_TESTS_THREAD_LOOPS_SUPPORT_H

#include "io/support.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 16, UNSET = 12345 };

static inline coax_loops *started(int count) {
    coax_loops *loops;
    CHECK_EQ(0, coax_loops_start(&loops, count));
    return loops;
}

static inline co_async void finish(coax_loops *loops) {
    CHECK_EQ(0, co_await coax_loops_wait(loops));
    CHECK_EQ(0, co_await coax_loops_close(loops));
}

static inline co_async void until_at_least(atomic_int *count, int wanted) {
    while (*count < wanted) CHECK_EQ(0, co_await coax_sleep(MS / 2));
}

static inline unsigned next_random(uint64_t *state, unsigned below) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*state >> 33) % below;
}

/* Lets a varying, short time pass, so that the sides of a race meet at different points. */
static inline co_async void dawdle(uint64_t *random) {
    for (unsigned turns = next_random(random, 4); turns; turns--) co_await coax_reschedule();
    int64_t until = coax_now() + next_random(random, 3000);
    while (coax_now() < until) continue;
}

/* Cancels the scope, by either cause, after such a time. */
static inline co_async void interrupt(coax_scope *scope, uint64_t *random) {
    co_await dawdle(random);
    if (next_random(random, 2)) coax_cancel(scope);
    else coax_set_deadline(scope, 0);
}

#endif
