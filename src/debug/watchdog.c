/* A thread that wakes when the oldest step under way would be overdue, and has its thread say so.
 */
#define _GNU_SOURCE
#include "debug/watched.h"
#include "platform/clock.h"
#include "platform/threads.h"
#include "runtime/hooks.h"

#include <coax/clock.h>
#include <coax/debug.h>
#include <coax/error.h>

#include <pthread.h>

enum { NAP_MIN_NS = 100000, NAP_MAX_NS = 100000000 };

_Atomic int64_t coax__watchdog_limit;
static atomic_bool is_started, is_lost_in_fork;

/* Returns how long the step has left. */
static int64_t check(struct coax__watched *watched, int64_t limit) {
    int64_t began = watched->step_began;
    if (!began || began == watched->step_blamed) return limit;
    int64_t left = limit - (coax__real_now() - began);
    if (left > 0) return left;
    watched->step_blamed = began;
    watched->is_overdue = true;
    if (coax__prepare_interrupts()) coax__interrupt(watched);
    else coax__log("coax: watchdog: a task is holding the loop of thread %d", watched->thread);
    return limit;
}

static void *watch(void *unused) {
    for (;;) {
        int64_t limit = coax__watchdog_limit;
        int64_t nap = NAP_MAX_NS;
        for (struct coax__watched *each = coax__begin_reading_loops(); each && limit;
             each = each->next) {
            int64_t left = check(each, limit);
            if (left < nap) nap = left;
        }
        coax__end_reading_loops();
        nanosleep(&(struct timespec){.tv_nsec = nap < NAP_MIN_NS ? NAP_MIN_NS : nap}, NULL);
    }
    return unused;
}

/* A child that only goes on to exec has no use for a thread, so it is left to the next step. */
static void forget_thread(void) {
    if (atomic_exchange(&is_started, false)) is_lost_in_fork = true;
}

static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_thread); }

static int start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    is_lost_in_fork = false;
    if (atomic_exchange(&is_started, true)) return 0;
    int error = coax__start_thread(watch, NULL, "coax-watchdog");
    is_started = !error;
    return error;
}

void coax__watch_step(void) {
    if (is_lost_in_fork && atomic_exchange(&is_lost_in_fork, false)) {
        /* TSan ends a process that starts a thread after such a fork. */
        int error = coax__tsan_acquire ? -ENOTSUP : start();
        if (error) coax__log("coax: watchdog: off after the fork: %s", coax_strerror(error));
    }
    coax__this_thread.step_began = coax__real_now();
}

int coax_set_watchdog(int64_t ns) {
    if (ns < 0) return -EINVAL;
    coax__watchdog_limit = ns;
    if (!ns) return 0;
    __atomic_store_n(&coax__is_observing, true, __ATOMIC_RELAXED);
    /* The caller's own step began unseen. */
    if (coax__thread_loop && coax__thread_loop->cx.scope)
        coax__this_thread.step_began = coax__real_now();
    return start();
}
