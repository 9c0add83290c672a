/* A second task runs between any two steps of the operation, and polls for I/O itself. It cancels
 * before or after the nth poll, so each wait is hit both while it waits and once it has been woken.
 * A further pass makes the operation yield at every checkpoint, to hit those as well. */
#include "debug/watched.h"
#include "runtime/hooks.h"
#include "runtime/scheduler.h"

#include <coax.h>
#include <coax/testing.h>

static bool cancels_now(coax_sweep *sweep, int moment, coax_scope *scope) {
    if (moment < sweep->moment) return false;
    sweep->was_cancelled = true;
    coax_cancel(scope);
    return true;
}

static void wait_for_news(struct coax__loop *loop) {
    int64_t deadline = loop->ready.head ? 0 : coax__next_expiry(&loop->timers);
    if (!deadline || deadline == COAX_NEVER || !(COAX__CAN_DEBUG && coax__skip_time(loop)))
        coax__wait_for_message(loop, deadline);
    coax__poll(loop);
}

static co_async void coax__inject(coax_sweep *sweep, coax_scope *scope) {
    struct coax__loop *loop = coax__this_loop();
    for (int moment = 0; !sweep->has_ended; moment += 2) {
        if (cancels_now(sweep, moment, scope)) return;
        wait_for_news(loop);
        if (cancels_now(sweep, moment + 1, scope)) return;
        if (sweep->yields_often) loop->cx.fuel = 0;
        if (co_await coax_reschedule() < 0) return;
    }
}

static co_async void coax__perform(coax_sweep *sweep, coax_task *operation) {
    if (sweep->yields_often) coax__cx->fuel = 0;
    co_await coax_join(operation);
    sweep->has_ended = true;
}

co_async void coax_sweep_run(coax_sweep *sweep, coax_task *operation) {
    co_scope {
        co_spawn coax__perform(sweep, operation);
        co_await coax__inject(sweep, co_this_scope);
    }
}

co_async int coax_sweep_cancellation(coax_sweep_scenario *scenario, void *data) {
    int cancellations = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int moment = 0;; moment++, cancellations++) {
            co_try coax_cancelled();
            coax_sweep sweep = {.moment = moment, .yields_often = pass, .data = data};
            co_await scenario(&sweep);
            if (!sweep.was_cancelled) break;
        }
    }
    return cancellations;
}
