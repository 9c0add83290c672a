/* Uses all of the scheduler, scopes and timers and nothing else, so its link shows their size. */
#include "support.h"

#define MS COAX_MILLISECOND

static co_async int nap(int milliseconds, int result) {
    co_try co_await coax_sleep(milliseconds * MS);
    return result;
}

/* Far more than the native stack would hold. */
static co_async int descend(int levels) {
    if (!levels) return co_await nap(1, 0);
    return 1 + co_await descend(levels - 1);
}

static co_async void check_sleep_across_wrap(void) {
    uint32_t ticks = coax_board_ticks();
    int64_t start = coax_now();
    CHECK(co_await coax_sleep_until(start + 50 * MS) == 0);
    int64_t elapsed = coax_now() - start;
    CHECK(coax_board_ticks() < ticks);
    CHECK(elapsed >= 50 * MS && elapsed < 51 * MS); /* the emulator's time is not the host's */
}

static co_async int fail_fast(void) {
    co_scope {
        co_try co_spawn nap(1000, 0);
        co_try co_spawn nap(1, -EIO);
    }
    return 0;
}

static co_async void check_scopes(void) {
    int quick;
    int slow;
    int winner;
    co_race (&winner) {
        slow = co_spawn nap(20, 1);
        quick = co_spawn nap(10, 2);
    }
    CHECK(winner == 1 && quick == 2 && slow == -ECANCELED);

    co_timeout (5 * MS) {
        slow = co_spawn nap(20, 1);
        co_shield { quick = co_await nap(10, 3); }
    }
    CHECK(quick == 3 && slow == -ETIMEDOUT);

    co_scope {
        coax_set_deadline(co_this_scope, coax_now() + MS);
        while (!coax_cancelled()) continue;
    }
    co_scope {
        coax_start(co_this_scope, co_task(slow = nap(20, 1)));
        CHECK(co_await coax_reschedule() == 0);
        coax_cancel(co_this_scope);
    }
    CHECK(slow == -ECANCELED);
    CHECK(co_await fail_fast() == -EIO);
}

static co_async void check_busy_task_lets_timers_fire(void) {
    co_timeout (2 * MS) {
        while (!co_await coax_reschedule()) continue;
    }
}

static co_async void check_all(void) {
    co_await check_sleep_across_wrap();
    co_await check_scopes();
    co_await check_busy_task_lets_timers_fire();
    CHECK(co_await descend(200) == 200);
    co_scope { co_spawn nap(1, -EIO); /* is logged */ }
}

int main(void) {
    coax_set_memory_handler(give_on_demand);
    return coax_run(co_task(check_all()));
}
