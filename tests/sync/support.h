/* Helpers for the tests of coordination. */
#ifndef COAX_TESTS_SYNC_SUPPORT_H
#define COAX_TESTS_SYNC_SUPPORT_H

#include "check.h"

#include <coax.h>

#include <errno.h>
#include <stdbool.h>

enum { UNSET = 12345 }; /* in place of the result of a task that has not ended */

/* Lets the other tasks run until they wait. */
static inline co_async void settle(void) {
    for (int turn = 0; turn < 8; turn++) co_await coax_reschedule();
}

/* A task with a scope of its own, so that it can be cancelled alone. */
struct victim {
    coax_scope *scope; /* NULL once it has ended */
};

static inline co_async void run_victim(struct victim *victim, coax_task *task) {
    co_scope {
        victim->scope = co_this_scope;
        co_await coax_join(task);
    }
    victim->scope = NULL;
}

#endif
