/* The virtual clock overtakes no work on other threads, and waits for none that is of no concern.
 */
#include "check.h"

#include <coax.h>
#include <coax/testing.h>

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#define HOUR (3600 * COAX_SECOND)

enum { WORK_US = 50000, CROWD = 1000, ROUNDS = 2000 }; /* the work outlasts a descriptor's grace */

static coax_loops *loops;
static coax_channel(int) replies;

static co_async void reply_after_work(void) {
    usleep(WORK_US);
    CHECK_EQ(0, co_await coax_channel_send(replies, 1));
}

static co_async void reply_after_offload(void) {
    co_offload
        usleep(WORK_US);
    CHECK_EQ(0, co_await coax_channel_send(replies, 1));
}

static co_async void pass_on(int hops) {
    if (hops) CHECK_EQ(0, coax_post(loops, hops % 2, co_task(pass_on(hops - 1))));
    else co_await reply_after_work();
}

static co_async void the_reply_comes_first(coax_task *replier) {
    CHECK_EQ(0, coax_post(loops, 0, replier));
    int reply;
    co_timeout (HOUR) { CHECK_EQ(0, co_await coax_channel_receive(replies, &reply)); }
}

static co_async void the_reply_comes_first_in_a_crowd(void) {
    co_scope {
        for (int i = 0; i < CROWD; i++) co_spawn coax_sleep(2 * HOUR);
        co_await the_reply_comes_first(co_task(reply_after_work()));
        coax_cancel(co_this_scope);
    }
}

static co_async void a_call_ends_first(void) {
    int result = 1;
    co_timeout (HOUR) {
        co_await coax_run_on(loops, 0, co_task(result = coax_sleep(WORK_US * COAX_MICROSECOND)));
    }
    CHECK_EQ(0, result);
}

static co_async void work(int amount) {
    for (volatile int i = 0; i < amount; i++) continue;
}

/* The parent may find a child gone before the thief has said so. */
static co_async void stolen_children_end_first(void) {
    for (int round = 0; round < ROUNDS; round++) {
        co_timeout (HOUR) {
            co_parallel {
                for (int i = 0; i < 3; i++) co_spawn work(round * 10);
                if (round % 2) co_await coax_reschedule();
            }
            CHECK_EQ(0, coax_cancelled());
        }
    }
}

static co_async void hold_loop(const atomic_bool *is_released) {
    while (!*is_released) usleep(1000);
}

static co_async void sleep_an_hour(void) {
    coax_use_virtual_clock(true);
    CHECK_EQ(0, co_await coax_sleep(HOUR));
    coax_use_virtual_clock(false);
}

static co_async void time_still_jumps(void) {
    int reply;
    co_timeout (HOUR) { CHECK_EQ(-ETIMEDOUT, co_await coax_channel_receive(replies, &reply)); }

    atomic_bool is_released = false;
    CHECK_EQ(0, coax_post(loops, 0, co_task(hold_loop(&is_released))));
    CHECK_EQ(0, co_await coax_sleep(HOUR));
    CHECK_EQ(0, co_await coax_run_on(loops, 1, co_task(sleep_an_hour())));
    is_released = true;
    CHECK_EQ(0, co_await coax_loops_wait(loops));
}

co_async int main(void) {
    CHECK_EQ(0, coax_set_workers(8));
    CHECK_EQ(0, coax_loops_start(&loops, 2));
    replies = coax_channel_new_shared(int, 1);
    coax_use_virtual_clock(true);
    co_await a_call_ends_first();
    co_await the_reply_comes_first(co_task(reply_after_work()));
    co_await the_reply_comes_first(co_task(reply_after_offload()));
    co_await the_reply_comes_first(co_task(pass_on(100)));
    co_await the_reply_comes_first_in_a_crowd();
    co_await stolen_children_end_first();
    co_await time_still_jumps();
    CHECK_EQ(0, co_await coax_loops_close(loops));
    coax_channel_free(replies);
}
