/* Ticks are never early and do not drift. shuffled.c shows that they are not late. */
#include "sync/support.h"

#include <limits.h>

static const int64_t period = 5 * COAX_MILLISECOND;

static void work_for(int64_t ns) {
    for (int64_t end = coax_now() + ns; coax_now() < end;) continue;
}

static co_async void work_does_not_move_the_grid(void) {
    int64_t start = coax_now();
    coax_ticker ticker = {.period_ns = period, .next = start + period};
    for (int ticks = 0; ticks < 100;) {
        int due = co_await coax_tick(&ticker);
        CHECK(due >= 1);
        ticks += due;
        CHECK(coax_now() >= start + ticks * period);
        CHECK_EQ(start + (ticks + 1) * period, ticker.next);
        work_for(2 * COAX_MILLISECOND);
    }
}

static co_async void no_sleep_is_short(void) {
    for (int i = 0; i < 200; i++) {
        work_for(i * 5 * COAX_MICROSECOND);
        int64_t start = coax_now();
        CHECK_EQ(0, co_await coax_sleep(COAX_MILLISECOND));
        CHECK(coax_now() - start >= COAX_MILLISECOND);
    }
}

static co_async void catches_up_in_one_call(void) {
    int64_t start = coax_now();
    coax_ticker ticker = {.period_ns = period};
    CHECK(co_await coax_tick(&ticker) >= 1);
    CHECK(coax_now() >= start + period);
    int64_t due = ticker.next;
    work_for(4 * period);
    int64_t resumed = coax_now();
    int ticks = co_await coax_tick(&ticker);
    CHECK(ticks >= 4);
    CHECK_EQ(due + ticks * period, ticker.next);
    CHECK(ticker.next > resumed);
}

static co_async void keeps_its_beat_in_a_select(void) {
    coax_channel(int) idle = coax_channel_new(int, 0);
    co_defer coax_channel_free(idle);
    int64_t start = coax_now();
    coax_ticker ticker = {.period_ns = period, .next = start + period};
    for (int i = 0; i < 10; i++) {
        int64_t due = ticker.next;
        CHECK_EQ(1, co_await coax_select(coax_on_close(idle), coax_on_tick(&ticker)));
        CHECK(coax_now() >= due);
        CHECK(ticker.next > due);
        CHECK_EQ(0, (ticker.next - start) % period);
    }
    ticker.period_ns = 0;
    CHECK_EQ(-EINVAL, co_await coax_select(coax_on_tick(&ticker), coax_on_close(idle)));
}

static co_async void take_in_turn(coax_ticker *ticker, int place, int sharers, int *served) {
    coax_channel(int) idle = coax_channel_new(int, 0);
    co_defer coax_channel_free(idle);
    for (int round = 0; round < 3; round++) {
        if (place == round) CHECK(co_await coax_tick(ticker) >= 1);
        else CHECK_EQ(1, co_await coax_select(coax_on_close(idle), coax_on_tick(ticker)));
        CHECK_EQ(round * sharers + place, (*served)++);
    }
}

static co_async void is_shared_fairly(void) {
    enum { SHARERS = 4 };
    int64_t start = coax_now();
    coax_ticker ticker = {.period_ns = COAX_MILLISECOND};
    int served = 0;
    co_scope
        for (int i = 0; i < SHARERS; i++) co_spawn take_in_turn(&ticker, i, SHARERS, &served);
    CHECK(coax_now() >= start + served * COAX_MILLISECOND);
}

static co_async void relay(coax_channel(int) in, coax_channel(int) out, coax_ticker *ticker,
                           int *ticks) {
    for (int item = 0; *ticks < 20;) {
        int chosen = co_await coax_select(coax_on_receive(in, &item), coax_on_tick(ticker));
        CHECK(chosen >= 0 || chosen == -EPIPE);
        if (chosen == 0) coax_channel_try_send(out, item);
        *ticks += chosen == 1;
    }
    coax_channel_close(out);
}

/* Every wait ends by a channel long before a timer could fire. */
static co_async void ticks_among_busy_selects(void) {
    enum { RELAYS = 3 };
    coax_ticker ticker = {.period_ns = COAX_MILLISECOND};
    coax_channel(int) ring[RELAYS];
    int ticks = 0;
    for (int i = 0; i < RELAYS; i++) ring[i] = coax_channel_new(int, 1);
    coax_channel_try_send(ring[0], 1);
    co_timeout (30 * COAX_SECOND)
        for (int i = 0; i < RELAYS; i++)
            co_spawn relay(ring[i], ring[(i + 1) % RELAYS], &ticker, &ticks);
    for (int i = 0; i < RELAYS; i++) coax_channel_free(ring[i]);
}

static co_async void stop_beating(coax_ticker *ticker) {
    co_await coax_reschedule();
    coax_mutex_unlock(&ticker->turn);
    co_await coax_reschedule();
    ticker->period_ns = 0;
}

static co_async void loses_its_period_during_a_wait(bool in_select) {
    coax_ticker ticker = {.period_ns = period};
    int result;
    co_scope {
        /* With the turn held, no stall can let the tick come first. */
        CHECK(coax_mutex_try_lock(&ticker.turn));
        co_spawn stop_beating(&ticker);
        result =
            in_select ? co_await coax_select(coax_on_tick(&ticker)) : co_await coax_tick(&ticker);
    }
    CHECK_EQ(-EINVAL, result);
    CHECK(!ticker.turn.is_locked);
}

static co_async void handles_extremes(void) {
    coax_ticker ticker = {0};
    CHECK_EQ(-EINVAL, co_await coax_tick(&ticker));
    ticker.period_ns = COAX_NEVER;
    co_timeout (COAX_MILLISECOND) { CHECK_EQ(-ETIMEDOUT, co_await coax_tick(&ticker)); }
    ticker = (coax_ticker){.period_ns = 1, .next = INT64_MIN};
    co_timeout (0) { CHECK_EQ(-ETIMEDOUT, co_await coax_tick(&ticker)); }
    CHECK_EQ(INT_MAX, co_await coax_tick(&ticker));
}

co_async int main(void) {
    co_await work_does_not_move_the_grid();
    co_await no_sleep_is_short();
    co_await catches_up_in_one_call();
    co_await keeps_its_beat_in_a_select();
    co_await is_shared_fairly();
    co_await ticks_among_busy_selects();
    co_await loses_its_period_during_a_wait(false);
    co_await loses_its_period_during_a_wait(true);
    co_await handles_extremes();
    return 0;
}
