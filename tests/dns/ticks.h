/* Shows that an operation which waits on something silent leaves the loop running, and obeys its
 * deadline. It counts ticks, not time, so a machine that stalls makes no difference. */
#ifndef COAX_TESTS_DNS_TICKS_H
#define COAX_TESTS_DNS_TICKS_H

#include "check.h"

#include <coax.h>

enum { TICKS = 100 };

static inline co_async void tick_then_time_out(coax_scope *scope, int *ticks) {
    while (*ticks < TICKS && co_await coax_sleep(COAX_MILLISECOND) == 0) ++*ticks;
    coax_set_deadline(scope, coax_now() + COAX_MILLISECOND);
}

/* The task must wait through all the ticks, after which it gets a deadline. */
static inline co_async void run_beside_ticks(coax_task *task) {
    int ticks = 0;
    co_scope {
        co_spawn tick_then_time_out(co_this_scope, &ticks);
        co_await coax_join(task);
        CHECK_EQ(TICKS, ticks);
    }
}

#endif
