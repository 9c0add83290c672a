/* Shows that an operation which waits on something silent leaves the loop running, and obeys its
 * deadline. The bounds tell waiting from blocking, and are too wide for a busy machine to matter.
 */
#ifndef COAX_TESTS_TICKS_H
#define COAX_TESTS_TICKS_H

#include "check.h"

#include <coax.h>

static inline co_async void count_ticks(int *ticks) {
    while (co_await coax_sleep(COAX_MILLISECOND) == 0) ++*ticks;
}

/* Runs the task with a deadline of 200 ms. */
static inline co_async void run_beside_ticks(coax_task *task) {
    int ticks = 0;
    int64_t start = coax_now();
    co_timeout (200 * COAX_MILLISECOND) {
        co_spawn count_ticks(&ticks);
        co_await coax_join(task);
    }
    int64_t elapsed = coax_now() - start;
    printf("  %d ticks in %d ms\n", ticks, (int)(elapsed / COAX_MILLISECOND));
    CHECK(ticks >= 3);
    CHECK(elapsed < 2500 * COAX_MILLISECOND);
}

#endif
