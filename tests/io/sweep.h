/* Re-runs a scenario with cancellation injected at each suspension in turn:
 *
 *     static co_async void scenario(struct sweep *sweep) {
 *         ... set up, and start the peer ...
 *         co_await sweep_run(sweep, co_task(result = operation(...)));
 *         ... check that nothing was lost, whatever the result ...
 *     }
 *     co_await sweep_cancellation(scenario);
 *
 * A second task runs between any two steps of the operation, and polls for I/O itself. It cancels
 * before or after the nth poll, so each wait is hit both while it waits and once it has been woken.
 * A further pass makes the operation yield at every checkpoint, to hit those as well. */
#ifndef COAX_TESTS_IO_SWEEP_H
#define COAX_TESTS_IO_SWEEP_H

#include "check.h"
#include "runtime/inbox.h"
#include "runtime/scheduler.h"

#include <coax.h>

struct sweep {
    int moment; /* at which to cancel */
    bool yields_often, has_ended, was_cancelled;
};

static inline bool sweep_cancels_now(struct sweep *sweep, int moment, coax_scope *scope) {
    if (moment < sweep->moment) return false;
    sweep->was_cancelled = true;
    coax_cancel(scope);
    return true;
}

static inline co_async void sweep_inject(struct sweep *sweep, coax_scope *scope) {
    struct coax__loop *loop = coax__this_loop();
    for (int moment = 0; !sweep->has_ended; moment += 2) {
        if (sweep_cancels_now(sweep, moment, scope)) return;
        coax__wait_for_message(loop, loop->ready.head ? 0 : coax__next_expiry(&loop->timers));
        coax__poll(loop);
        if (sweep_cancels_now(sweep, moment + 1, scope)) return;
        if (sweep->yields_often) loop->cx.fuel = 0;
        co_await coax_reschedule();
    }
}

static inline co_async void sweep_perform(struct sweep *sweep, coax_task *operation) {
    if (sweep->yields_often) coax__this_loop()->cx.fuel = 0;
    co_await coax_join(operation);
    sweep->has_ended = true;
}

static inline co_async void sweep_run(struct sweep *sweep, coax_task *operation) {
    co_scope {
        co_spawn sweep_perform(sweep, operation);
        co_await sweep_inject(sweep, co_this_scope);
    }
}

/* Ends with the first run in which the operation finishes before its moment comes. */
static inline co_async void sweep_cancellation(co_async void (*scenario)(struct sweep *sweep)) {
    int cancellations = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int moment = 0;; moment++, cancellations++) {
            struct sweep sweep = {.moment = moment, .yields_often = pass};
            co_await scenario(&sweep);
            if (!sweep.was_cancelled) break;
        }
    }
    printf("  cancelled at %d moments\n", cancellations);
    CHECK(cancellations > 0);
}

#endif
