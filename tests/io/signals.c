/* Signals as things to await. */
#include "support.h"

#include <pthread.h>

static const int user_signals[] = {SIGUSR1, SIGUSR2};
static volatile sig_atomic_t own_handler_calls;

static void own_handler(int number) { own_handler_calls += number == SIGUSR1; }

static co_async void pending_until_taken(void) {
    coax_signals *both;
    coax_signals *first;
    signal(SIGUSR1, own_handler);
    CHECK_EQ(0, coax_signals_open(&both, user_signals, 2));
    CHECK_EQ(0, coax_signals_open(&first, user_signals, 1));
    raise(SIGUSR2);
    raise(SIGUSR1);
    raise(SIGUSR1);
    CHECK_EQ(SIGUSR1, co_await coax_signals_wait(both));
    CHECK_EQ(SIGUSR2, co_await coax_signals_wait(both));
    co_timeout (5 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_signals_wait(both)); }
    coax_signals_close(both);

    raise(SIGUSR1);
    CHECK_EQ(SIGUSR1, co_await coax_signals_wait(first));
    coax_signals_close(first);
    CHECK_EQ(0, own_handler_calls);
    raise(SIGUSR1);
    CHECK_EQ(1, own_handler_calls);
}

static co_async void each_waiter_takes_one(void) {
    coax_signals *signals;
    CHECK_EQ(0, coax_signals_open(&signals, user_signals, 2));
    int numbers[3] = {0};
    co_scope {
        for (int i = 0; i < 3; i++) numbers[i] = co_spawn coax_signals_wait(signals);
        co_await check_loop_is_idle();
        raise(SIGUSR1);
        raise(SIGUSR2);
        while (!numbers[1]) co_await settle();
        coax_signals_close(signals);
    }
    CHECK(numbers[0] == SIGUSR1 && numbers[1] == SIGUSR2 && numbers[2] == -EBADF);
}

static void *raise_later(void *unused) {
    usleep(10000);
    raise(SIGHUP);
    return unused;
}

static co_async void caught_on_another_thread(void) {
    pthread_t thread;
    int number;
    co_scope {
        number = co_spawn coax_wait_signal(SIGHUP);
        CHECK_EQ(0, pthread_create(&thread, NULL, raise_later, NULL));
    }
    CHECK_EQ(SIGHUP, number);
    CHECK_EQ(0, pthread_join(thread, NULL));
}

static co_async void not_lost_to_cancellation(void) {
    int number;
    co_scope {
        number = co_spawn coax_wait_signal(SIGHUP);
        raise(SIGHUP);
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(SIGHUP, number);
}

static co_async void cannot_be_caught(void) {
    CHECK_EQ(-EINVAL, co_await coax_wait_signal(SIGKILL));
    CHECK_EQ(-EINVAL, co_await coax_wait_signal(0));
    CHECK_EQ(-EINVAL, co_await coax_wait_signal(1000));
}

int main(void) {
    RUN(pending_until_taken());
    RUN(each_waiter_takes_one());
    RUN(caught_on_another_thread());
    RUN(not_lost_to_cancellation());
    RUN(cannot_be_caught());
}
