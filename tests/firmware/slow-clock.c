/* Years on a simulated watch crystal, whose tick is no whole number of nanoseconds and whose
 * counter wraps every 36 hours. Sleeps of every magnitude use all levels of the timer wheel. */
#include "support.h"

enum { HERTZ = 32768, TASK_COUNT = 20, SLEEPS = 40, DURATION_BITS_MAX = 54 };

static uint64_t true_ticks = UINT32_MAX - 5;

const uint64_t coax_board_tick = COAX_HERTZ(HERTZ);

void clock_start(void) {}

uint32_t coax_board_ticks(void) { return (uint32_t)true_ticks; }

void coax_board_idle(int64_t ns) {
    uint64_t ticks = ((uint64_t)ns * 64 + 1953124) / 1953125; /* a second is 512 of these */
    CHECK(ticks > 0 && ticks <= 1U << 31);
    true_ticks += ticks;
}

static int64_t true_time(void) {
    return (int64_t)(true_ticks / HERTZ * COAX_SECOND + true_ticks % HERTZ * COAX_SECOND / HERTZ);
}

static int64_t random_duration(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return 1 + (int64_t)(state >> (64 - DURATION_BITS_MAX) >> (state >> 32) % DURATION_BITS_MAX);
}

static co_async void sleep_at_random(void) {
    for (int i = 0; i < SLEEPS; i++) {
        int64_t duration = random_duration();
        int64_t due = true_time() + duration;
        if (i % 2) {
            CHECK(co_await coax_sleep(duration) == 0);
        } else {
            co_timeout (duration) { CHECK(co_await coax_sleep(COAX_NEVER) == -ETIMEDOUT); }
        }
        CHECK(coax_now() == true_time());
        CHECK(true_time() >= due && true_time() < due + COAX_MILLISECOND);
    }
}

static co_async void run_all(void) {
    co_scope {
        for (int i = 0; i < TASK_COUNT; i++) co_spawn sleep_at_random();
    }
}

int main(void) {
    coax_set_memory_handler(give_on_demand);
    CHECK(coax_run(co_task(run_all())) == 0);
    CHECK(true_ticks >> 32 > 100);
    return 0;
}
