/* Channels, selects, locks and timers hold their promises in any run order, on the virtual clock.
 */
#include "sync/support.h"

#include <coax/testing.h>

enum { RUNS = 200, PRODUCERS = 4, CONSUMERS = 3, ITEMS = 12, SLEEPERS = 40 };

#define HOUR (3600 * COAX_SECOND)

/* Few values, so that timers and deadlines often fall due together. */
static int64_t some_hours(void) { return (int64_t)coax_test_random(3) * HOUR; }

struct market {
    coax_channel(int) channels[2];
    coax_mutex mutex;
    int inside, sent[PRODUCERS * ITEMS], received[PRODUCERS * ITEMS];
};

static co_async void produce(struct market *market, int first) {
    for (int item = first; item < first + ITEMS; item++) {
        co_await coax_sleep(some_hours());
        co_timeout (some_hours()) {
            market->sent[item] = !co_await coax_channel_send(market->channels[item % 2], item);
        }
    }
}

static co_async int hold_the_lock(struct market *market) {
    co_try co_await coax_mutex_lock(&market->mutex);
    co_defer coax_mutex_unlock(&market->mutex);
    CHECK_EQ(1, ++market->inside);
    co_defer market->inside--;
    return co_await coax_sleep(some_hours());
}

static co_async void consume(struct market *market) {
    for (int item = 0, chosen = 0; chosen != -EPIPE;) {
        co_timeout (HOUR + some_hours()) {
            chosen = co_await coax_select(coax_on_receive(market->channels[0], &item),
                                          coax_on_receive(market->channels[1], &item),
                                          coax_on_deadline(coax_now() + some_hours()));
            if (chosen == 0 || chosen == 1) market->received[item]++;
            co_await hold_the_lock(market);
        }
    }
}

static co_async int each_sent_item_arrives_once(void *delivered) {
    struct market market = {0};
    for (int i = 0; i < 2; i++) market.channels[i] = coax_channel_new(int, coax_test_random(3));
    co_scope {
        for (int i = 0; i < CONSUMERS; i++) co_spawn consume(&market);
        co_scope {
            for (int i = 0; i < PRODUCERS; i++) co_spawn produce(&market, i * ITEMS);
        }
        for (int i = 0; i < 2; i++) coax_channel_close(market.channels[i]);
    }
    for (int i = 0; i < 2; i++) coax_channel_free(market.channels[i]);
    for (int item = 0; item < PRODUCERS * ITEMS; item++) {
        CHECK_EQ(market.sent[item], market.received[item]);
        *(int *)delivered += market.sent[item];
    }
    CHECK(!market.mutex.is_locked);
    return 0;
}

/* A real clock cannot show that a timer is not late, nor reach the wheel's upper levels. */
static co_async void wake_on_time(int64_t when) {
    CHECK_EQ(0, co_await coax_sleep_until(when));
    CHECK(coax_now() >= when && coax_now() < when + COAX_MILLISECOND);
}

static co_async void tick_on_time(int64_t period) {
    int64_t start = coax_now();
    coax_ticker ticker = {.period_ns = period, .next = start + period};
    for (int ticks = 1; ticks <= 20; ticks++) {
        co_await coax_sleep((int64_t)coax_test_random((uint64_t)period / 2));
        CHECK_EQ(1, co_await coax_tick(&ticker));
        int64_t lateness = coax_now() - (start + ticks * period);
        CHECK(lateness >= 0 && lateness < COAX_MILLISECOND);
    }
}

static co_async int timers_are_punctual(void *unused) {
    (void)unused;
    co_scope {
        for (int i = 0; i < SLEEPERS; i++) {
            uint64_t span = (uint64_t)COAX_MILLISECOND << coax_test_random(33); /* up to 50 days */
            co_spawn wake_on_time(coax_now() + (int64_t)coax_test_random(span));
        }
        co_spawn tick_on_time(HOUR + some_hours());
    }
    return 0;
}

struct clock_shop {
    coax_ticker tickers[2];
    int64_t last_taken[2]; /* the ticker's `next` after it */
    coax_channel(int) orders;
    int ticks, sent, received;
};

static void note_tick(struct clock_shop *shop, int which) {
    CHECK(shop->tickers[which].next > shop->last_taken[which]);
    shop->last_taken[which] = shop->tickers[which].next;
    shop->ticks++;
}

/* Each tick is noted at once, and the next is hours away. */
static co_async void take_ticks_and_orders(struct clock_shop *shop) {
    for (int round = 0, item = 0; round < ITEMS; round++) {
        int chosen;
        co_timeout (HOUR + some_hours()) {
            if (coax_test_random(4))
                chosen = co_await coax_select(coax_on_tick(&shop->tickers[0]),
                                              coax_on_tick(&shop->tickers[1]),
                                              coax_on_receive(shop->orders, &item),
                                              coax_on_deadline(coax_now() + some_hours()));
            else chosen = co_await coax_tick(&shop->tickers[0]) > 0 ? 0 : -ETIMEDOUT;
        }
        CHECK(chosen >= 0 || chosen == -ETIMEDOUT);
        if (chosen == 0 || chosen == 1) note_tick(shop, chosen);
        shop->received += chosen == 2;
    }
}

static co_async int each_tick_is_taken_once(void *ticks) {
    struct clock_shop shop = {.tickers = {{.period_ns = HOUR}, {.period_ns = 2 * HOUR}},
                              .orders = coax_channel_new(int, 0)};
    co_defer coax_channel_free(shop.orders);
    co_scope {
        for (int i = 0; i < CONSUMERS; i++) co_spawn take_ticks_and_orders(&shop);
        for (int item = 0; item < ITEMS; item++) {
            co_await coax_sleep(some_hours());
            co_timeout (HOUR) { shop.sent += !co_await coax_channel_send(shop.orders, item); }
        }
    }
    CHECK_EQ(shop.sent, shop.received);
    CHECK(!shop.tickers[0].turn.is_locked && !shop.tickers[1].turn.is_locked);
    *(int *)ticks += shop.ticks;
    return 0;
}

static co_async int a_tick_meets_a_deadline(void *ties_won_by_ticks) {
    for (int64_t lead = -1; lead <= 1; lead++) {
        int64_t when = coax_now() + HOUR;
        coax_ticker ticker = {.period_ns = HOUR, .next = when - 2 * lead};
        int chosen = co_await coax_select(coax_on_deadline(when), coax_on_tick(&ticker));
        if (lead) CHECK_EQ(lead > 0, chosen);
        else *(int *)ties_won_by_ticks += chosen;
    }
    return 0;
}

co_async int main(void) {
    setenv("COAX_SEED", "1", false);
    int delivered = 0;
    CHECK_EQ(0, co_await coax_explore(RUNS, each_sent_item_arrives_once, &delivered));
    CHECK(delivered > RUNS && delivered < RUNS * PRODUCERS * ITEMS);
    CHECK_EQ(0, co_await coax_explore(RUNS, timers_are_punctual, NULL));
    int ticks = 0;
    CHECK_EQ(0, co_await coax_explore(RUNS, each_tick_is_taken_once, &ticks));
    CHECK(ticks > RUNS);
    ticks = 0;
    CHECK_EQ(0, co_await coax_explore(RUNS, a_tick_meets_a_deadline, &ticks));
    CHECK(ticks > RUNS / 4 && ticks < RUNS * 3 / 4);
}
