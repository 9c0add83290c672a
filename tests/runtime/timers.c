/* Timers fire in order and never early. Upper bounds are loose, since the machine may be busy. */
#include "scenario.h"

static void compute_for(int64_t ns) {
    for (int64_t end = coax_now() + ns; coax_now() < end;) continue;
}

static co_async void sleep_exactly(int64_t ns) {
    int64_t start = coax_now();
    CHECK_EQ(0, co_await coax_sleep(ns));
    int64_t slept = coax_now() - start;
    CHECK(slept >= ns && slept < ns + 20 * COAX_SECOND);
}

static co_async void never_early(void) {
    for (int i = 0; i < 100; i++) {
        compute_for((int64_t)i * 20 * COAX_MICROSECOND); /* the loop's idea of the time is stale */
        co_await sleep_exactly(COAX_MILLISECOND);
        int64_t start = coax_now();
        co_timeout (COAX_MILLISECOND) { co_await coax_sleep(COAX_NEVER); }
        CHECK(coax_now() - start >= COAX_MILLISECOND);
    }
}

static int64_t last_due, all_asleep_at;

static co_async void wake_in_order(int64_t when) {
    CHECK_EQ(0, co_await coax_sleep_until(when));
    CHECK(coax_now() >= when);
    if (when <= all_asleep_at) return; /* it may have been over before the sleep began */
    CHECK(when > last_due - COAX_MILLISECOND);
    if (when > last_due) last_due = when;
}

/* Enough of a spread to cross two levels of the wheel, with the loop held up part of the way. */
static co_async void in_order(void) {
    uint32_t seed = 1;
    int64_t start = coax_now() + COAX_SECOND / 2;
    co_scope {
        for (int i = 0; i < 2000; i++)
            co_spawn wake_in_order(start +
                                   (int64_t)((seed = seed * 1664525 + 1013904223) % 2000000) *
                                       COAX_MICROSECOND);
        all_asleep_at = coax_now();
        co_await coax_sleep(COAX_SECOND);
        compute_for(50 * COAX_MILLISECOND);
    }
}

static co_async void extremes(void) {
    co_scope {
        co_spawn noted_later("others first,", 0);
        CHECK_EQ(0, co_await coax_sleep(0) + co_await coax_sleep(INT64_MIN) +
                        co_await coax_sleep_until(INT64_MIN));
        note("then me");
    }
    CHECK_EVENTS("others first,then me");
    co_timeout (INT64_MIN) { CHECK_EQ(-ETIMEDOUT, coax_cancelled()); }
    co_timeout (2 * COAX_MILLISECOND) {
        co_timeout (INT64_MAX - 1) {
            CHECK_EQ(-ETIMEDOUT, co_await coax_sleep(INT64_MAX - 1));
        } else note("overflowed");
    }
    co_timeout (COAX_MILLISECOND) {
        coax_set_deadline(co_this_scope, COAX_NEVER);
        co_await sleep_exactly(3 * COAX_MILLISECOND);
        coax_set_deadline(co_this_scope, coax_now());
        CHECK_EQ(-ETIMEDOUT, coax_cancelled());
    }
    CHECK_EVENTS("");
}

static co_async int never_waits(void) {
    for (;;) co_try co_await coax_checkpoint();
}

static co_async int always_reschedules(void) {
    for (;;) co_try co_await coax_reschedule();
}

static co_async void beside_busy_tasks(void) {
    int spawned = 0;
    co_timeout (COAX_MILLISECOND) {
        for (; co_await coax_checkpoint() == 0; spawned++) {
            CHECK(spawned < 1000000);
            co_spawn coax_sleep(COAX_NEVER);
        }
    }
    int64_t start = coax_now();
    co_timeout (2 * COAX_MILLISECOND) {
        co_scope {
            while (!coax_cancelled()) CHECK(coax_now() - start < 20 * COAX_SECOND);
        }
        CHECK(coax_now() - start >= 2 * COAX_MILLISECOND);
    } else note("noticed");
    CHECK_EVENTS("noticed");
    co_scope {
        co_spawn never_waits();
        co_spawn always_reschedules();
        co_await sleep_exactly(2 * COAX_MILLISECOND);
        coax_cancel(co_this_scope);
    }
}

co_async int main(void) {
    co_await never_early();
    co_await in_order();
    co_await extremes();
    co_await beside_busy_tasks();
}
