/* Closing keeps what was sent, and freeing is safe for every call in progress. */
#include "sync/support.h"

struct large {
    long words[4];
};

static co_async void close_fails_senders_and_keeps_items(void) {
    coax_channel(int) channel = coax_channel_new(int, 2);
    co_defer coax_channel_free(channel);
    int results[3];
    co_scope {
        for (int i = 0; i < 3; i++) results[i] = co_spawn coax_channel_send(channel, i);
        coax_channel_close(channel);
        coax_channel_close(channel);
    }
    CHECK_EQ(0, results[1]);
    CHECK_EQ(-EPIPE, results[2]);
    int item;
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(0, co_await coax_channel_receive(channel, &item));
        CHECK_EQ(i, item);
        CHECK_EQ(-EPIPE, co_await coax_channel_send(channel, 9));
    }
    CHECK_EQ(-EPIPE, co_await coax_channel_receive(channel, &item));
    CHECK_EQ(-EPIPE, coax_channel_try_receive(channel, &item));
    CHECK_EQ(-EPIPE, coax_channel_try_send(channel, 9));
}

/* The first two have been served, and have not run, when the channel goes. */
static co_async void free_with_receivers(void) {
    coax_channel(int) channel = coax_channel_new(int, 0);
    int items[4] = {0};
    int results[4];
    coax_case cases[] = {coax_on_receive(channel, &items[1]), coax_on_close(channel),
                         coax_on_receive(channel, &items[3])};
    co_scope {
        results[0] = co_spawn coax_channel_receive(channel, &items[0]);
        results[1] = co_spawn coax_select_among(cases, 2);
        results[2] = co_spawn coax_channel_receive(channel, &items[2]);
        results[3] = co_spawn coax_select_among(cases + 2, 1);
        coax_channel_try_send(channel, 10);
        coax_channel_try_send(channel, 11);
        coax_channel_free(channel);
    }
    for (int i = 0; i < 4; i++) {
        CHECK_EQ(i < 2 ? 0 : -EPIPE, results[i]);
        CHECK_EQ(i < 2 ? 10 + i : 0, items[i]);
    }
}

static co_async void free_with_senders(void) {
    coax_channel(struct large) channel = coax_channel_new(struct large, 0);
    struct large item = {{1, 2, 3, 4}};
    struct victim victim;
    int served, cancelled, waiting;
    co_scope {
        served = co_spawn coax_channel_send(channel, item);
        co_spawn run_victim(&victim, co_task(cancelled = coax_channel_send(channel, item)));
        waiting = co_spawn coax_channel_send(channel, item);
        CHECK_EQ(0, coax_channel_try_receive(channel, &item));
        coax_cancel(victim.scope);
        coax_channel_free(channel);
    }
    CHECK_EQ(0, served);
    CHECK_EQ(-ECANCELED, cancelled);
    CHECK_EQ(-EPIPE, waiting);
}

static co_async void churn(coax_channel(int) channel, const bool *is_freed) {
    for (int item = 0; !*is_freed;) {
        CHECK_EQ(0, co_await coax_channel_send(channel, item));
        if (!*is_freed) CHECK_EQ(0, co_await coax_channel_receive(channel, &item));
    }
}

/* The child never has to wait, so it is in the middle of a call that only yielded. */
static co_async void free_during_a_yield(void) {
    coax_channel(int) channel = coax_channel_new(int, 1);
    bool is_freed = false;
    co_scope {
        co_spawn churn(channel, &is_freed);
        coax_channel_free(channel);
        is_freed = true;
    }
}

co_async int main(void) {
    coax_channel(int) none = NULL;
    coax_channel_close(none);
    coax_channel_free(none);
    co_await close_fails_senders_and_keeps_items();
    co_await free_with_receivers();
    co_await free_with_senders();
    co_await free_during_a_yield();
    co_await coax_checkpoint(); /* so that the yield falls in the other call */
    co_await free_during_a_yield();
    return 0;
}
