/* The blocking pool grows with blocked jobs up to its limit, retires when idle, and tells a block
 * about cancellation without cutting it short. */
#include "system.h"

#include <coax.h>
#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

static void block_until(const atomic_int *value, int least) {
    for (int64_t end = coax_now() + 60 * COAX_SECOND; *value < least; usleep(1000))
        CHECK(coax_now() < end);
}

static co_async void meet(atomic_int *present, int count) {
    co_offload {
        ++*present;
        block_until(present, count);
    }
}

static co_async void blocked_jobs_hold_up_no_others(void) {
    for (int count = 1; count <= 100; count = count * 3 + 1) {
        atomic_int present = 0;
        co_scope
            for (int i = 0; i < count; i++) co_spawn meet(&present, count);
    }
}

static co_async void starts_while_its_spawner_computes(void) {
    atomic_int present = 0;
    co_scope {
        co_spawn meet(&present, 1);
        block_until(&present, 1);
    }
}

static co_async void count_overlap(atomic_int *running, int limit) {
    co_offload {
        CHECK(++*running <= limit);
        usleep(200);
        --*running;
    }
}

static co_async void limit_holds(void) {
    CHECK_EQ(-EINVAL, coax_set_blocking_threads(0));
    CHECK_EQ(0, coax_set_blocking_threads(3));
    atomic_int running = 0;
    co_scope
        for (int i = 0; i < 100; i++) co_spawn count_overlap(&running, 3);
    CHECK_EQ(0, coax_set_blocking_threads(512));
}

static co_async void cancellation_is_only_reported(void) {
    int seen = 0;
    co_timeout (COAX_MILLISECOND) {
        co_offload {
            while (!coax_cancelled()) usleep(100);
            usleep(1000);
            seen = coax_cancelled();
        }
    }
    CHECK_EQ(-ETIMEDOUT, seen);
    co_scope {
        coax_cancel(co_this_scope);
        co_offload
            seen = coax_cancelled();
        CHECK_EQ(-ECANCELED, seen);
        co_shield
            co_offload
                seen = coax_cancelled();
        CHECK_EQ(0, seen);
    }
}

static co_async int nested(void) {
    int answer = 0;
    co_offload
        answer = 42;
    return answer;
}

static co_async void block_may_run_a_loop(void) {
    int answer = 0;
    co_offload
        CHECK_EQ(0, coax_run(co_task(answer = nested())));
    CHECK_EQ(42, answer);
}

static co_async int sleep_for_ever(atomic_int *begun) {
    ++*begun;
    return co_await coax_sleep(COAX_NEVER);
}

static co_async void wait_in_block(atomic_int *begun, int cause) {
    coax_channel(int) silent = coax_channel_new_shared(int, 0);
    co_defer coax_channel_free(silent);
    co_offload {
        int result;
        for (int run = 0; run < 2; run++) {
            CHECK_EQ(0, coax_run(co_task(result = sleep_for_ever(begun))));
            CHECK_EQ(cause, result);
        }
        CHECK_EQ(cause, coax_channel_receive_blocking(silent, &result));
    }
}

static co_async void inner_loop_is_cancelled_with_its_block(void) {
    for (int round = 0; round < 100; round++) {
        atomic_int begun = 0;
        co_scope {
            co_spawn wait_in_block(&begun, round % 2 ? -ECANCELED : -ETIMEDOUT);
            if (round % 4 < 2) block_until(&begun, 1);
            if (round % 2) coax_cancel(co_this_scope);
            else coax_set_deadline(co_this_scope, 0);
        }
    }
    int result;
    co_timeout (0)
        co_shield
            co_offload
                CHECK_EQ(0, coax_run(co_task(result = coax_sleep(COAX_MILLISECOND))));
    CHECK_EQ(0, result);
}

/* Forty have just met, each on a thread of its own. */
static co_async void idle_threads_retire(void) {
    for (int64_t end = coax_now() + 60 * COAX_SECOND; count_threads() > 3;) {
        CHECK(coax_now() < end);
        /* One job at a time keeps a thread or two, and a sanitizer may have one of its own. */
        co_offload {}
        co_await coax_sleep(20 * COAX_MILLISECOND);
    }
}

co_async int main(void) {
    co_await limit_holds();
    co_await starts_while_its_spawner_computes();
    co_await cancellation_is_only_reported();
    co_await block_may_run_a_loop();
    co_await inner_loop_is_cancelled_with_its_block();
    co_await blocked_jobs_hold_up_no_others();
    co_await idle_threads_retire();
}
