/* A million tasks sleep in about 100 bytes each, are cancelled, and their memory goes back. */
#include "scenario.h"
#include "system.h"

#ifndef __has_feature
#define __has_feature(name) 0 /* NOLINT(bugprone-reserved-identifier) */
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) ||                               \
    __has_feature(address_sanitizer) || __has_feature(thread_sanitizer)
enum { IS_MEASURABLE = 0 };
#else
enum { IS_MEASURABLE = 1 };
#endif

enum { TASKS = 1000000 };

static long cancelled;

static co_async void sleeper(int64_t ns) { cancelled += co_await coax_sleep(ns) == -ECANCELED; }

co_async int main(void) {
    long before = resident_bytes();
    co_scope {
        for (int i = 0; i < TASKS; i++) co_spawn sleeper((1000 + i) * COAX_SECOND);
        CHECK(!IS_MEASURABLE || resident_bytes() - before < 96L * TASKS);
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(TASKS, cancelled);
    for (int tries = 0; IS_MEASURABLE && resident_bytes() - before > 8L * TASKS; tries++) {
        CHECK(tries < 600);
        co_await coax_sleep(100 * COAX_MILLISECOND);
    }
}
