#include "sync/ticker.h"

#include "sync/owner.h"

#include <coax/clock.h>

#include <errno.h>
#include <limits.h>

int coax__start_ticker(coax_ticker *ticker) {
    coax__check_owner(&ticker->turn.owner, "a ticker");
    if (ticker->period_ns <= 0) return -EINVAL;
    if (!ticker->next) ticker->next = coax__later_by(coax_now(), ticker->period_ns);
    return 0;
}

/* The loop is for a program that changes the ticker during the sleep. */
co_async int coax__await_tick(coax_ticker *ticker) {
    co_try coax__start_ticker(ticker);
    do {
        co_try co_await coax_sleep_until(ticker->next);
        co_try coax__start_ticker(ticker);
    } while (coax_now() < ticker->next);
    ticker->is_passed_over = false;
    return 0;
}

void coax__pass_over(coax_ticker *ticker) {
    ticker->is_passed_over = coax_now() >= ticker->next;
    coax_mutex_unlock(&ticker->turn);
}

int coax__take_ticks(coax_ticker *ticker, int64_t now) {
    if (now < ticker->next) return 0;
    ticker->is_passed_over = false;
    uint64_t late = (uint64_t)now - (uint64_t)ticker->next;
    uint64_t period = (uint64_t)ticker->period_ns;
    ticker->next = coax__later_by(now, (int64_t)(period - late % period));
    return late / period < INT_MAX ? (int)(late / period) + 1 : INT_MAX;
}

co_async int coax_tick(coax_ticker *ticker) {
    coax__check_owner(&ticker->turn.owner, "a ticker");
    co_try co_await coax_mutex_lock(&ticker->turn);
    co_defer coax_mutex_unlock(&ticker->turn);
    co_try co_await coax__await_tick(ticker);
    return coax__take_ticks(ticker, coax_now());
}
