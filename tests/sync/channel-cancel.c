/* A cancelled channel operation has no effect, and one that was served first succeeds. */
#include "sync/support.h"

static co_async void fails_even_if_ready(void) {
    coax_channel(int) channel = coax_channel_new(int, 2);
    co_defer coax_channel_free(channel);
    int item = 0;
    CHECK_EQ(0, co_await coax_channel_send(channel, 1));
    co_timeout (0) {
        CHECK_EQ(-ETIMEDOUT, co_await coax_channel_send(channel, 2));
        CHECK_EQ(-ETIMEDOUT, co_await coax_channel_receive(channel, &item));
        CHECK_EQ(-ETIMEDOUT, co_await coax_select(coax_on_receive(channel, &item)));
    }
    CHECK_EQ(0, item);
    CHECK_EQ(0, coax_channel_try_receive(channel, &item));
    CHECK_EQ(-EAGAIN, coax_channel_try_receive(channel, &item));
}

static co_async int receive(coax_channel(int) channel, int *item, bool by_select) {
    if (by_select) return co_await coax_select(coax_on_receive(channel, item));
    return co_await coax_channel_receive(channel, item);
}

static co_async void item_goes_to_one_receiver(bool by_select, bool cancels_first) {
    coax_channel(int) channel = coax_channel_new(int, 0);
    co_defer coax_channel_free(channel);
    struct victim victim;
    int items[2] = {0};
    int first, second;
    co_scope {
        co_spawn run_victim(&victim, co_task(first = receive(channel, &items[0], by_select)));
        second = co_spawn coax_channel_receive(channel, &items[1]);
        if (cancels_first) coax_cancel(victim.scope);
        CHECK_EQ(0, coax_channel_try_send(channel, 7));
        coax_cancel(victim.scope);
        coax_channel_close(channel);
    }
    CHECK_EQ(cancels_first ? -ECANCELED : 0, first);
    CHECK_EQ(cancels_first ? 0 : -EPIPE, second);
    CHECK_EQ(7, items[cancels_first]);
    CHECK_EQ(0, items[!cancels_first]);
}

static co_async void cancelled_send_sends_nothing(void) {
    coax_channel(int) channel = coax_channel_new(int, 0);
    co_defer coax_channel_free(channel);
    int item = 1;
    int plain, selected;
    coax_case sending = coax_on_send(channel, &item);
    co_scope {
        plain = co_spawn coax_channel_send(channel, item);
        selected = co_spawn coax_select_among(&sending, 1);
        coax_cancel(co_this_scope);
        CHECK_EQ(-EAGAIN, coax_channel_try_receive(channel, &item));
    }
    CHECK_EQ(-ECANCELED, plain);
    CHECK_EQ(-ECANCELED, selected);
}

static co_async void ready_loop_lets_a_deadline_fire(void) {
    coax_channel(int) channel = coax_channel_new(int, 1);
    co_defer coax_channel_free(channel);
    int result = 0;
    co_timeout (COAX_MILLISECOND) {
        for (int item = 0; result == 0;) {
            result = co_await coax_channel_send(channel, item);
            if (result == 0) result = co_await coax_channel_receive(channel, &item);
        }
    }
    CHECK_EQ(-ETIMEDOUT, result);
}

co_async int main(void) {
    co_await fails_even_if_ready();
    for (int way = 0; way < 4; way++) co_await item_goes_to_one_receiver(way & 1, way & 2);
    co_await cancelled_send_sends_nothing();
    co_await ready_loop_lets_a_deadline_fire();
    return 0;
}
