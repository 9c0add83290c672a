#include "runtime/loop.h"
#include "runtime/waiting.h"

#include <coax/clock.h>
#include <coax/task.h>

static co_async int coax__sleep_until_later(int64_t when) {
    if (coax__cx->scope->status) return co_await coax_checkpoint();
    coax__strand *strand = coax__begin_wait(coax__cx);
    coax__arm_timer(&coax__loop_of(coax__cx)->timers, &strand->node, COAX__SLEEP_TIMER, when);
    return 0;
}

co_async int coax_sleep(int64_t ns) {
    if (ns <= 0) return co_await coax_reschedule();
    return co_await coax__sleep_until_later(coax__deadline_after(ns));
}

co_async int coax_sleep_until(int64_t when) {
    if (when <= coax_now()) return co_await coax_reschedule();
    return co_await coax__sleep_until_later(when);
}
