/* No ready case is favoured. The choices are the same in every run, so the bounds cannot flake. */
#include "sync/support.h"

enum { ROUNDS = 6000 };

static void check_even(const int *counts, int case_count) {
    for (int i = 0; i < case_count; i++) CHECK(abs(counts[i] * case_count - ROUNDS) < ROUNDS / 10);
}

static void tally(int *counts, int case_count, int chosen) {
    CHECK(chosen >= 0 && chosen < case_count);
    counts[chosen]++;
}

/* Cases that are not ready lie between, which would skew a scan from a random start. */
static co_async int choose(coax_channel(int) busy, coax_channel(int) idle) {
    int item = 0;
    while (coax_channel_try_receive(busy, &item) == 0) continue;
    coax_channel_try_send(busy, 1);
    int chosen = co_await coax_select(coax_on_receive(busy, &item), coax_on_send(busy, &item),
                                      coax_on_deadline(0), coax_on_receive(idle, &item),
                                      coax_on_close(idle));
    return chosen;
}

static co_async void among_ready_cases(bool on_new_channels) {
    coax_channel(int) busy = NULL;
    coax_channel(int) idle = coax_channel_new(int, 0);
    int counts[3] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        if (on_new_channels || !busy) {
            coax_channel_free(busy);
            busy = coax_channel_new(int, 2);
        }
        tally(counts, 3, co_await choose(busy, idle));
    }
    check_even(counts, 3);
    coax_channel_free(busy);
    coax_channel_free(idle);
}

static co_async void among_waiting_cases_on_one_channel(void) {
    coax_channel(int) channel = coax_channel_new(int, 0);
    co_defer coax_channel_free(channel);
    int item, chosen;
    coax_case cases[] = {coax_on_receive(channel, &item), coax_on_receive(channel, &item)};
    int counts[2] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        co_scope {
            chosen = co_spawn coax_select_among(cases, 2);
            CHECK_EQ(0, coax_channel_try_send(channel, round));
        }
        tally(counts, 2, chosen);
    }
    check_even(counts, 2);
}

co_async int main(void) {
    co_await among_ready_cases(false);
    co_await among_ready_cases(true);
    co_await among_waiting_cases_on_one_channel();
    return 0;
}
