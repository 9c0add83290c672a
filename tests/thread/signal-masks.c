/* Pool threads and workers follow the program's signal mask, whoever started them and when. */
#include "others-asleep.h"

#include <coax.h>
#include <signal.h>
#include <stdatomic.h>

static bool is_blocked(int number) {
    sigset_t mask;
    CHECK_EQ(0, pthread_sigmask(SIG_BLOCK, NULL, &mask));
    return sigismember(&mask, number);
}

static co_async void report_mask(atomic_int *answer) { *answer = is_blocked(SIGUSR1); }

static co_async void check_others(bool blocked) {
    wait_until_other_threads_sleep();
    atomic_int answer = -1;
    co_parallel {
        co_spawn report_mask(&answer);
        while (answer < 0) usleep(100);
    }
    CHECK_EQ(blocked, answer);
    co_offload {
        CHECK_EQ(blocked, is_blocked(SIGUSR1));
        CHECK(!is_blocked(SIGTERM));
    }
}

co_async int main(void) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    CHECK_EQ(0, coax_set_workers(2));
    for (int round = 0; round < 3; round++) {
        CHECK_EQ(0, pthread_sigmask(SIG_UNBLOCK, &wanted, NULL));
        co_await check_others(false);

        /* A thread that took the signal would end the process. */
        wait_until_other_threads_sleep();
        CHECK_EQ(0, pthread_sigmask(SIG_BLOCK, &wanted, NULL));
        CHECK_EQ(0, kill(getpid(), SIGUSR1));
        co_await check_others(true);
        int number;
        CHECK_EQ(0, sigwait(&wanted, &number));
    }
}
