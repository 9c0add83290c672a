/* Wakes from other threads and from a signal handler, racing with the suspension that they end. */
#include "scenario.h"
#include "system.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/time.h>

enum { ROUNDS = 20000 / WAKE_COST, SIGNALS = 50 };

static coax_waker posted;
static sem_t has_waker;

static int post_to_thread(void *data, coax_waker waker) {
    (void)data;
    posted = waker;
    sem_post(&has_waker);
    return COAX_PENDING;
}

static void *wake_each(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        while (sem_wait(&has_waker) != 0) continue;
        coax_waker waker = posted;
        CHECK(coax_wake(waker, round));
        CHECK(!coax_wake(waker, -1));
    }
    return unused;
}

static co_async void from_a_thread(void) {
    pthread_t thread;
    CHECK_EQ(0, sem_init(&has_waker, 0, 0));
    CHECK_EQ(0, pthread_create(&thread, NULL, wake_each, NULL));
    for (int round = 0; round < ROUNDS; round++)
        CHECK_EQ(round, co_await coax_await(post_to_thread, NULL, NULL));
    CHECK_EQ(0, pthread_join(thread, NULL));
}

#ifndef _WIN32
static void on_alarm(int number) { coax_wake(posted, number); }

static int set_alarm(void *data, coax_waker waker) {
    (void)data;
    posted = waker;
    CHECK_EQ(0, setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL));
    return COAX_PENDING;
}

static co_async int stay_busy(void) {
    for (;;) co_try co_await coax_reschedule();
}

/* First the handler interrupts a sleeping loop, then a busy one. */
static co_async void from_a_handler(void) {
    CHECK_EQ(0, sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL));
    co_scope {
        for (int i = 0; i < SIGNALS; i++) {
            if (i == SIGNALS / 2) co_spawn stay_busy();
            CHECK_EQ(SIGALRM, co_await coax_await(set_alarm, NULL, NULL));
        }
        coax_cancel(co_this_scope);
    }
}
#endif

static int finish_at_once(void *kept, coax_waker waker) {
    *(coax_waker *)kept = waker;
    return 0;
}

static void *run_task(void *task) {
    CHECK_EQ(0, coax_run(task));
    return NULL;
}

/* The task is made here and run there, and its waker outlives that thread. */
static void after_its_thread_has_ended(void) {
    pthread_t thread;
    coax_waker stale = {0};
    CHECK_EQ(0, pthread_create(&thread, NULL, run_task,
                               co_task(coax_await(finish_at_once, NULL, &stale))));
    CHECK_EQ(0, pthread_join(thread, NULL));
    CHECK(stale.slot && !coax_wake(stale, 0));
}

co_async int main(void) {
    co_await from_a_thread();
#ifndef _WIN32
    co_await from_a_handler();
#endif
    after_its_thread_has_ended();
}
