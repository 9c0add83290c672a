/* A select carries out exactly one case, whatever becomes ready or closes while it waits. */
#include "sync/support.h"

static coax_channel(int) left;
static coax_channel(int) right;

static co_async int receive_either(int *item) {
    return co_await coax_select(coax_on_receive(left, item), coax_on_receive(right, item));
}

static co_async void commits_one_of_two_in_a_tick(void) {
    int item = 0;
    int chosen;
    co_scope {
        chosen = co_spawn receive_either(&item);
        CHECK_EQ(0, coax_channel_try_send(right, 2));
        CHECK_EQ(-EAGAIN, coax_channel_try_send(left, 1));
    }
    CHECK_EQ(1, chosen);
    CHECK_EQ(2, item);
}

static co_async void names_a_channel_twice(void) {
    int items[2] = {0};
    coax_case cases[] = {coax_on_receive(left, &items[0]), coax_on_receive(left, &items[1])};
    int chosen = UNSET;
    co_scope {
        chosen = co_spawn coax_select_among(cases, 2);
        CHECK_EQ(0, coax_channel_try_send(left, 5));
        CHECK_EQ(-EAGAIN, coax_channel_try_send(left, 6));
    }
    CHECK(chosen == 0 || chosen == 1);
    CHECK_EQ(5, items[chosen == 1]);
    CHECK_EQ(0, items[chosen != 1]);
}

static co_async int swap(int *item) {
    return co_await coax_select(coax_on_send(left, item), coax_on_receive(left, item));
}

static co_async void pairs_with_another_select_but_not_itself(void) {
    int items[] = {1, 2};
    int first = UNSET;
    int second;
    co_scope {
        first = co_spawn swap(&items[0]);
        co_await settle();
        CHECK_EQ(UNSET, first);
        second = co_await swap(&items[1]);
    }
    CHECK_EQ(1, first + second);
    CHECK_EQ(first == 0 ? 1 : 2, items[0]);
    CHECK_EQ(items[0], items[1]);
}

static co_async void deadline_is_a_case(void) {
    int item;
    int64_t when = coax_now() + 3 * COAX_MILLISECOND;
    int64_t much_later = when + 1000 * COAX_SECOND;
    CHECK_EQ(2, co_await coax_select(coax_on_receive(left, &item), coax_on_deadline(COAX_NEVER),
                                     coax_on_deadline(when), coax_on_deadline(much_later)));
    CHECK(coax_now() >= when);
    CHECK_EQ(1, co_await coax_select(coax_on_receive(left, &item), coax_on_deadline(0)));
    CHECK_EQ(-EAGAIN, coax_channel_try_send(left, 1));
    co_timeout (COAX_MILLISECOND) {
        CHECK_EQ(-ETIMEDOUT,
                 co_await coax_select(coax_on_receive(left, &item), coax_on_deadline(much_later)));
    }
}

static co_async void item_beats_a_deadline_that_passes_later(void) {
    int item = 0;
    int64_t when = coax_now() + 20 * COAX_MILLISECOND;
    coax_case cases[] = {coax_on_deadline(when), coax_on_receive(left, &item)};
    int chosen;
    bool was_sent;
    co_scope {
        chosen = co_spawn coax_select_among(cases, 2);
        was_sent = coax_channel_try_send(left, 3) == 0; /* unless the machine stalled */
        while (coax_now() < when + COAX_MILLISECOND) continue;
    }
    CHECK_EQ(was_sent, chosen);
    CHECK_EQ(was_sent ? 3 : 0, item);
}

static co_async void leaves_out_null_and_closed_channels(void) {
    coax_channel(int) none = NULL;
    int item = 0;
    int chosen = UNSET;
    CHECK_EQ(-EPIPE, co_await coax_select(coax_on_send(none, &item), (coax_case){0}));
    CHECK_EQ(-EPIPE, co_await coax_select_among(NULL, 0));
    CHECK_EQ(2, co_await coax_select(coax_on_deadline(COAX_NEVER), (coax_case){0},
                                     coax_on_deadline(coax_now() + COAX_MILLISECOND)));
    co_scope {
        chosen = co_spawn receive_either(&item);
        coax_channel_close(left);
        co_await settle();
        CHECK_EQ(0, coax_channel_try_send(right, 4));
    }
    CHECK_EQ(1, chosen);
    co_scope {
        chosen = co_spawn receive_either(&item);
        coax_channel_close(right);
    }
    CHECK_EQ(-EPIPE, chosen);
    CHECK_EQ(-EPIPE, co_await coax_select(coax_on_send(left, &item), coax_on_deadline(0)));
}

static co_async void close_case_waits_for_the_last_item(void) {
    coax_channel(int) channel = coax_channel_new(int, 2);
    co_defer coax_channel_free(channel);
    coax_case ending = coax_on_close(channel);
    int chosen = UNSET;
    for (int i = 0; i < 2; i++) coax_channel_try_send(channel, i);
    co_scope {
        chosen = co_spawn coax_select_among(&ending, 1);
        coax_channel_close(channel);
        for (int i = 0, item; i < 2; i++) {
            co_await settle();
            CHECK_EQ(UNSET, chosen);
            CHECK_EQ(0, co_await coax_channel_receive(channel, &item));
        }
    }
    CHECK_EQ(0, chosen);
    CHECK_EQ(0, co_await coax_select_among(&ending, 1));
}

co_async int main(void) {
    left = coax_channel_new(int, 0);
    co_defer coax_channel_free(left);
    right = coax_channel_new(int, 0);
    co_defer coax_channel_free(right);
    co_await commits_one_of_two_in_a_tick();
    co_await names_a_channel_twice();
    co_await pairs_with_another_select_but_not_itself();
    co_await deadline_is_a_case();
    co_await item_beats_a_deadline_that_passes_later();
    co_await leaves_out_null_and_closed_channels();
    co_await close_case_waits_for_the_last_item();
    return 0;
}
