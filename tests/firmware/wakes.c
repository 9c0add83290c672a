/* An interrupt wakes a task at each instruction on the way from its await to WFI. Nothing else
 * would end that sleep for seconds. */
#include "support.h"

struct systick {
    uint32_t control, reload, value;
};
#define SYSTICK ((volatile struct systick *)0xe000e010)

enum { SYSTICK_RUN = 7, DELAY_MAX = 2500 };

static volatile coax_waker waker_of_task;
static volatile bool is_idle;
static volatile int wakes_while_idle;

void __real_coax_board_idle(int64_t ns);

void __wrap_coax_board_idle(int64_t ns) {
    is_idle = true;
    __real_coax_board_idle(ns);
}

void systick_handler(void) {
    SYSTICK->control = 0;
    wakes_while_idle += is_idle;
    coax_wake(waker_of_task, 1);
}

static int start(void *delay, coax_waker waker) {
    waker_of_task = waker;
    is_idle = false;
    SYSTICK->reload = *(uint32_t *)delay;
    SYSTICK->value = 0;
    SYSTICK->control = SYSTICK_RUN;
    return COAX_PENDING;
}

static co_async void sweep(void) {
    for (uint32_t delay = 1; delay <= DELAY_MAX; delay++) {
        int64_t began = coax_now();
        CHECK(co_await coax_await(start, NULL, &delay) == 1);
        bool woke_at_once = coax_now() - began < COAX_MILLISECOND;
        CHECK(woke_at_once);
    }
}

int main(void) {
    coax_set_memory_handler(give_on_demand);
    CHECK(coax_run(co_task(sweep())) == 0);
    CHECK(wakes_while_idle > DELAY_MAX / 10 && wakes_while_idle < DELAY_MAX - 100);
    return 0;
}

/* Takes the place of masking in a second run, which must fail. */
void do_nothing(void) {}
