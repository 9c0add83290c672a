/* Generators that await, and plain ones used across the consumer's own suspensions. */
#include "scenario.h"

static co_generator int count_to(int limit) {
    for (int n = 1; n <= limit; n++) co_yield n;
}

static co_async co_generator long slowly(int limit, int error) {
    co_defer co_await noted_later("closed", 0);
    co_for (int n, count_to(limit)) co_yield co_await later(n) * 10L;
    co_try co_await later(error);
}

static co_async co_generator long doubled(int limit, int error) {
    co_try co_for (long n, slowly(limit, error)) {
        long copy = 0;
        co_scope { copy = co_spawn later((int)n); }
        co_yield n + copy;
    }
}

static co_async int sum_up_to(long most, int error) {
    int sum = 0;
    co_try co_for (long n, doubled(3, error)) {
        if (n > most) break;
        sum += co_await later((int)n);
    }
    return sum;
}

static co_async void loops(void) {
    CHECK_EQ(120, co_await sum_up_to(100, 0));
    CHECK_EQ(20, co_await sum_up_to(30, -EIO));
    CHECK_EQ(-EIO, co_await sum_up_to(100, -EIO));
    CHECK_EVENTS("closedclosedclosed");
}

static co_async co_generator int ticks(void) {
    co_defer note("stopped");
    for (int n = 0;; n++) {
        co_try co_await coax_sleep(n < 2 ? 0 : COAX_NEVER);
        co_yield n;
    }
}

static co_async void cancelled(void) {
    int status = 0;
    co_scope {
        co_for (int n, ticks(), &status) {
            note(".");
            if (n == 1) coax_set_deadline(co_this_scope, coax_now() + COAX_MILLISECOND);
        }
    }
    CHECK_EQ(-ETIMEDOUT, status);
    CHECK_EVENTS("..stopped");
}

static co_async void pulled(void) {
    coax_async_iterator(long) numbers = co_begin(slowly(5, 0));
    long first = 0;
    long second = 0;
    CHECK_EQ(2, co_await coax_next_async(numbers, &first) +
                    co_await coax_next_async(numbers, &second));
    CHECK_EQ(30, first + second);
    co_await coax_stop_async(numbers);
    CHECK_EVENTS("closed");
}

static co_async void pulled_by_two(void) {
    really_suspends = true;
    coax_async_iterator(long) numbers = co_begin(slowly(5, 0));
    long first = 0;
    long second = 0;
    co_scope {
        co_spawn coax_next_async(numbers, &first);
        CHECK_EQ(-EBUSY, co_await coax_next_async(numbers, &second));
    }
    CHECK_EQ(1, co_await coax_next_async(numbers, &second));
    CHECK_EQ(30, first + second);
    co_await coax_stop_async(numbers);
    CHECK_EVENTS("closed");
}

co_async int main(void) {
    co_await both_ways(loops);
    co_await cancelled();
    co_await both_ways(pulled);
    co_await pulled_by_two();
}
