/* A select takes a child for each tick case, in each task that waits in it. */
#include "application.h"

#define TICK(n) coax_on_tick(&tickers[n])

static co_async int wait_for_ticks(void) {
    static coax_ticker tickers[4];
    for (int i = 0; i < 4; i++) tickers[i].period_ns = 50 * COAX_MILLISECOND;
    for (int round = 0; round < 2; round++)
        co_try co_await coax_select(TICK(0), TICK(1), TICK(2), TICK(3), TICK(0), TICK(1), TICK(2),
                                    TICK(3), TICK(0), TICK(1), TICK(2), TICK(3));
    return 0;
}

co_async int application(void) {
    co_scope {
        co_try co_spawn wait_for_ticks();
        co_try co_spawn wait_for_ticks();
    }
    return co_await coax_select(coax_on_deadline(coax_now() + COAX_MILLISECOND));
}
