/* However deeply awaits nest, and however many finish at once, they fit a 256 KiB stack. */
#include "scenario.h"

#include <pthread.h>

enum { STACK_SIZE = 256 * 1024, MILLION = 1000000, DEEP = 100000 };

static co_async long descend(long depth) {
    if (!depth) return co_await later(0);
    return co_await descend(depth - 1) + 1;
}

static co_async long odd(long depth);
static co_async long even(long depth) { return depth ? co_await odd(depth - 1) + 1 : 0; }
static co_async long odd(long depth) { return co_await even(depth - 1) + 1; }

static co_async int at_once(int n) { return n & 1; }

static co_async int nest_scopes(int depth, int *unwound) {
    co_defer++ *unwound;
    if (!depth) return co_await coax_sleep(COAX_NEVER);
    co_scope { return co_await nest_scopes(depth - 1, unwound); }
}

/* If a bounce let anything else run, or let a parent go on early, the clock would skip. */
static co_async void nest_spawns(int depth, int *clock) {
    CHECK_EQ(DEEP - depth, (*clock)++);
    co_scope {
        if (depth) co_spawn nest_spawns(depth - 1, clock);
        CHECK_EQ(DEEP + 1 + depth, (*clock)++);
        co_await pause_once();
    }
}

static co_async void watch_clock(const int *clock) {
    co_await coax_reschedule();
    CHECK_EQ(2 * DEEP + 2, *clock);
}

static co_async co_generator int nest_generators(int depth) {
    if (!depth) co_yield co_await later(0);
    else co_try co_for (int n, nest_generators(depth - 1)) co_yield n + 1;
}

static co_async void deep_chains(void) {
    CHECK_EQ(MILLION, co_await descend(MILLION));
    int clock = 0;
    int status = 1;
    co_scope {
        co_spawn watch_clock(&clock);
        co_spawn nest_spawns(DEEP, &clock);
    }
    co_for (int n, nest_generators(DEEP), &status) CHECK_EQ(DEEP, n);
    CHECK_EQ(0, status);
}

static co_async void everything(void) {
    co_await both_ways(deep_chains);
    CHECK_EQ(MILLION, co_await even(MILLION));
    int sum = 0;
    for (int n = 0; n < 10 * MILLION; n++) sum += co_await at_once(n);
    CHECK_EQ(5 * MILLION, sum);

    int unwound = 0;
    int status = 0;
    co_scope {
        status = co_spawn nest_scopes(DEEP, &unwound);
        coax_cancel(co_this_scope);
    }
    CHECK(status == -ECANCELED && unwound == DEEP + 1);
    note("done");
}

static void *run(void *unused) {
    CHECK_EQ(0, coax_run(co_task(everything())));
    return unused;
}

int main(void) {
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK_EQ(0, pthread_attr_init(&attributes));
    CHECK_EQ(0, pthread_attr_setstacksize(&attributes, STACK_SIZE));
    CHECK_EQ(0, pthread_create(&thread, &attributes, run, NULL));
    CHECK_EQ(0, pthread_join(thread, NULL));
    CHECK_EVENTS("done");
}
