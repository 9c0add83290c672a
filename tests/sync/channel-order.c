/* Items arrive in order, a full channel holds senders back, and waiters are served in turn. */
#include "sync/support.h"

static co_async int send_range(coax_channel(int) channel, int count, int *sent) {
    co_defer coax_channel_close(channel);
    for (*sent = 0; *sent < count; ++*sent) co_try co_await coax_channel_send(channel, *sent);
    return 0;
}

static co_async void keeps_order_and_bound(int capacity) {
    coax_channel(int) channel = coax_channel_new(int, capacity);
    co_defer coax_channel_free(channel);
    int sent = 0;
    int received = 0;
    co_scope {
        co_spawn send_range(channel, 1000, &sent);
        co_await settle();
        CHECK_EQ(capacity, sent);
        for (int item; co_await coax_channel_receive(channel, &item) == 0;) {
            CHECK_EQ(received++, item);
            CHECK(sent <= received + capacity);
        }
    }
    CHECK_EQ(1000, received);
}

/* Every third waits in a select, which must not change anyone's place. */
static co_async void serves_receivers_in_turn(void) {
    coax_channel(int) channel = coax_channel_new(int, 2);
    co_defer coax_channel_free(channel);
    int items[9];
    coax_case cases[9];
    co_scope {
        for (int i = 0; i < 9; i++) {
            cases[i] = coax_on_receive(channel, &items[i]);
            if (i % 3 == 1) co_spawn coax_select_among(&cases[i], 1);
            else co_spawn coax_channel_receive(channel, &items[i]);
        }
        for (int i = 0; i < 9; i++) CHECK_EQ(0, coax_channel_try_send(channel, i));
    }
    for (int i = 0; i < 9; i++) CHECK_EQ(i, items[i]);
}

static co_async int send_by_select(coax_channel(int) channel, int item) {
    return co_await coax_select(coax_on_send(channel, &item));
}

static co_async void serves_senders_in_turn(size_t capacity) {
    coax_channel(int) channel = coax_channel_new(int, capacity);
    co_defer coax_channel_free(channel);
    co_scope {
        for (int i = 0; i < 9; i++) {
            if (i % 3 == 1) co_spawn send_by_select(channel, i);
            else co_spawn coax_channel_send(channel, i);
        }
        for (int i = 0, item; i < 9; i++) {
            CHECK_EQ(0, co_await coax_channel_receive(channel, &item));
            CHECK_EQ(i, item);
        }
    }
}

static void tries_without_a_loop(void) {
    coax_channel(int) channel = coax_channel_new(int, 1);
    co_defer coax_channel_free(channel);
    int item = 0;
    CHECK_EQ(-EAGAIN, coax_channel_try_receive(channel, &item));
    CHECK_EQ(0, coax_channel_try_send(channel, 7));
    CHECK_EQ(-EAGAIN, coax_channel_try_send(channel, 8));
    CHECK_EQ(0, coax_channel_try_receive(channel, &item));
    CHECK_EQ(7, item);
}

static co_async void check_all(void) {
    for (int capacity = 0; capacity <= 5; capacity++) co_await keeps_order_and_bound(capacity);
    co_await keeps_order_and_bound(300);
    co_await serves_receivers_in_turn();
    co_await serves_senders_in_turn(0);
    co_await serves_senders_in_turn(2);
}

int main(void) {
    tries_without_a_loop();
    return coax_run(co_task(check_all()));
}
