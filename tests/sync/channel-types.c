/* Items of any type travel whole, by value, and macro arguments are evaluated once. */
#include "sync/support.h"

struct odd {
    char bytes[3];
};

struct pair {
    long first, second;
};

struct huge {
    _Alignas(128) int numbers[10000];
};

/* Sends three values through a buffer of one, and then one to a receiver that waits. */
#define CHECK_TRAVELS(T, make, read)                                                               \
    do {                                                                                           \
        coax_channel(T) channel = coax_channel_new(T, 1);                                          \
        co_defer coax_channel_free(channel);                                                       \
        T item;                                                                                    \
        co_scope {                                                                                 \
            for (int n = 1; n <= 3; n++) co_spawn coax_channel_send(channel, make);                \
            for (int n = 1; n <= 3; n++) {                                                         \
                CHECK_EQ(0, co_await coax_channel_receive(channel, &item));                        \
                CHECK_EQ(n, read);                                                                 \
            }                                                                                      \
            int n = 4;                                                                             \
            co_spawn coax_channel_receive(channel, &item);                                         \
            CHECK_EQ(0, co_await coax_channel_send(channel, make));                                \
        }                                                                                          \
        CHECK_EQ(4, read);                                                                         \
    } while (0)

static co_async void carries_small_types(void) {
    static const char digits[] = "01234";
    CHECK_TRAVELS(char, n, item);
    CHECK_TRAVELS(double, n, item);
    CHECK_TRAVELS(const char *, digits + n, *item - '0');
    CHECK_TRAVELS(struct odd, ((struct odd){{0, 0, (char)n}}), item.bytes[2]);
}

static co_async void carries_large_types(void) {
    CHECK_TRAVELS(long double, n, item);
    CHECK_TRAVELS(struct pair, ((struct pair){n, 2L * n}), item.second - item.first);
    CHECK_TRAVELS(struct huge, (struct huge){.numbers[9999] = n}, item.numbers[9999]);
}

static coax_task *send_later(coax_channel(struct pair) channel, long first) {
    return co_task(coax_channel_send(channel, (struct pair){first, -first}));
}

static co_async void lazy_send_keeps_its_value(void) {
    coax_channel(struct pair) channel = coax_channel_new(struct pair, 1);
    co_defer coax_channel_free(channel);
    coax_task *kept = send_later(channel, 1);
    coax_discard(send_later(channel, 2)); /* a leak here fails the sanitized run */
    co_await coax_join(kept);
    struct pair item;
    CHECK_EQ(0, coax_channel_try_receive(channel, &item));
    CHECK_EQ(-1, item.second);
    CHECK_EQ(-EAGAIN, coax_channel_try_receive(channel, &item));
}

static int evaluations;

static int counted(int value) {
    evaluations++;
    return value;
}

static co_async int later(int value) {
    co_await coax_reschedule();
    return counted(value);
}

static co_async void evaluates_arguments_once(void) {
    coax_channel(int) channels[] = {coax_channel_new(int, counted(4))};
    int items[1];
    co_await coax_channel_send(channels[counted(0)], co_await later(1));
    coax_channel_try_send(channels[counted(0)], counted(2));
    co_await coax_channel_receive(channels[co_await later(0)], &items[counted(0)]);
    co_await coax_select(coax_on_send(channels[counted(0)], &items[counted(0)]));
    co_await coax_select(coax_on_receive(channels[counted(0)], &items[counted(0)]),
                         coax_on_close(channels[co_await later(0)]));
    CHECK_EQ(2, items[0]);
    coax_channel_try_receive(channels[counted(0)], &items[counted(0)]);
    CHECK_EQ(1, items[0]);
    coax_channel_close(channels[counted(0)]);
    coax_channel_free(channels[counted(0)]);
    CHECK_EQ(16, evaluations);
}

co_async int main(void) {
    co_await carries_small_types();
    co_await carries_large_types();
    co_await lazy_send_keeps_its_value();
    co_await evaluates_arguments_once();
    return 0;
}
