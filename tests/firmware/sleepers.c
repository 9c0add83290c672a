/* The linker script has 16 KiB for everything, the native stack included. */
#include "support.h"

enum { TASK_COUNT = 200, ROUNDS = 5 };

static int wakes[2];

/* Three words live across the sleep. */
static co_async int sleeper(int milliseconds, int *count) {
    for (int round = 0; round < ROUNDS; round++) {
        co_try co_await coax_sleep(milliseconds * COAX_MILLISECOND);
        ++*count;
    }
    return 0;
}

static co_async void run_sleepers(void) {
    co_scope {
        size_t before = bytes_given;
        for (int i = 0; i < TASK_COUNT; i++) co_spawn sleeper(10 + i, &wakes[i % 2]);
        CHECK(!wakes[0] && !wakes[1]);
        coax_board_log("each: %u", (unsigned)(bytes_given - before + TASK_COUNT - 1) / TASK_COUNT);
    }
}

int main(void) {
    coax_set_memory_handler(give_on_demand);
    CHECK(coax_run(co_task(run_sleepers())) == 0);
    CHECK(wakes[0] + wakes[1] == TASK_COUNT * ROUNDS);
    coax_board_log("all: %u", (unsigned)bytes_given);
    return 0;
}
