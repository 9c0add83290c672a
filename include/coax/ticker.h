/* Doing something at a steady rate.
 *
 *     coax_ticker ticker = {.period_ns = COAX_SECOND};
 *     for (;;) { co_try co_await coax_tick(&ticker); ... }
 *
 * Several tasks may share a ticker, as a rate limit: each tick goes to one of them, whether it
 * waits in coax_tick or in a select.
 *
 * Threads: a ticker belongs to the first thread that waits on it, as a mutex does. */
#ifndef COAX_TICKER_H
#define COAX_TICKER_H

#include <coax/sync.h>

/* Ticks fall whole periods apart, however late each is taken, so errors do not add up. Needs no
 * clean-up, and must not be moved once used. */
typedef struct coax_ticker {
    int64_t period_ns;
    int64_t next; /* when the next tick is due; if 0, a period after the first wait begins */

    /* Not API */
    coax_mutex turn;
    _Bool is_passed_over;
} coax_ticker;

/* Waits for the next tick. A ticker that has fallen behind gives all the ticks that are due in one
 * call, not in a burst of calls. Tasks that wait here are served first come, first served.
 * Returns: how many ticks were due, from 1 to INT_MAX; -EINVAL unless the period is positive;
 *          -ECANCELED or -ETIMEDOUT.
 * Cancel:  safe. The tick is left for the next call. */
co_async int coax_tick(coax_ticker *ticker);

#endif
