/* Awaits in every part of every statement. */
#include "scenario.h"

static co_async void loop_headers(void) {
    int sum = 0;
    for (int i = co_await later(0), step = 1; co_await later(i) < 6; i += co_await later(step)) {
        if (i == 1) continue;
        if (i == 5) break;
        sum += i;
    }
    CHECK_EQ(9, sum);
    while (co_await later(sum--) > 5)
        if (sum % 2) continue;
        else note("w");
    do {
        if (sum == 3) continue;
        note("d");
    } while (co_await later(--sum));
    CHECK_EVENTS("wwddd");
}

static co_async void sparse_switch(void) {
    static const int inputs[] = {1, 1000, -7, 50, 3, 12};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        switch (co_await later(inputs[i])) {
        case 1: co_await noted_later("a", 0); __attribute__((fallthrough));
        case 1000: co_await noted_later("b", 0); break;
        case -7: continue;
        default: co_await noted_later("z", 0); break;
        case 10 ... 19: {
            int local = co_await later(inputs[i]);
            co_await noted_later(local == 12 ? "r" : "?", 0);
        }
        }
        note(",");
    }
    CHECK_EVENTS("ab,b,z,z,r,");
}

static co_async void duffs_device(void) {
    int count = 7;
    int copied = 0;
    int rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0:
        do {
            copied += co_await later(1);
            __attribute__((fallthrough));
        case 2: copied += co_await later(1); __attribute__((fallthrough));
        case 1: copied += co_await later(1);
        } while (--rounds > 0);
    }
    CHECK_EQ(7, copied);
}

static co_async void gotos(void) {
    int turns = 0;
    int kept = 40;
    goto inside;
    while (turns < 3) {
        co_await noted_later("t", 0);
    inside:
        turns += co_await later(1);
    }
again:
    if (co_await later(kept++) < 42) goto again;
    CHECK_EQ(43, kept);
    CHECK_EVENTS("tt");
}

static co_async int classify(int n) {
    if (co_await later(n) == 0) return 10;
    else if (n == 1) co_return co_await later(11);
    else if (co_await later(n) == 2) return 12;
    return -1;
}

static co_async void else_chains(void) {
    for (int n = 0; n < 4; n++) CHECK_EQ(n < 3 ? 10 + n : -1, co_await classify(n));
}

static co_async int sum_positive(int a, int b) {
    return co_try co_await noted_later("a", a) + co_try co_await noted_later("b", b);
}

static int plain_try(int status) {
    int doubled = 2 * co_try status;
    return doubled + 1;
}

static co_async void tries(void) {
    CHECK_EQ(5, co_await sum_positive(2, 3));
    CHECK_EQ(-EIO, co_await sum_positive(-EIO, 3));
    CHECK_EQ(-EPIPE, co_await sum_positive(2, -EPIPE));
    CHECK_EVENTS("abaab");
    CHECK_EQ(7, plain_try(3));
    CHECK_EQ(-2, plain_try(-2));
}

co_async int main(void) {
    co_await both_ways(loop_headers);
    co_await both_ways(sparse_switch);
    co_await both_ways(duffs_device);
    co_await both_ways(gotos);
    co_await both_ways(else_chains);
    co_await both_ways(tries);
}
