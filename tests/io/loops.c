/* The back end as the scheduler's way of sleeping, and one for each thread. */
#include "support.h"

#include <pthread.h>

static coax_waker waker;
static pthread_t thread;

static void *wake_later(void *unused) {
    usleep(5000);
    coax_wake(waker, 7);
    return unused;
}

static int start_thread(void *unused, coax_waker new_waker) {
    waker = new_waker;
    CHECK_EQ(0, pthread_create(&thread, NULL, wake_later, unused));
    return COAX_PENDING;
}

static co_async void woken_from_another_thread(void) {
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(7, co_await coax_await(start_thread, NULL, NULL));
        CHECK_EQ(0, pthread_join(thread, NULL));
    }
    co_await check_loop_is_idle();
}

static co_async void sleeps_are_never_short(void) {
    for (int64_t ns = MS / 10; ns < 3 * MS; ns += MS / 10) {
        int64_t start = coax_now();
        CHECK_EQ(0, co_await coax_sleep(ns));
        CHECK(coax_now() - start >= ns);
    }
}

static co_async void transfer(void) {
    struct pair pair = co_await open_pair(TCP);
    co_scope {
        co_spawn send_pattern(pair.near, MIB);
        co_await expect_pattern(pair.far, 0, MIB);
    }
    co_await close_pair(pair);
}

static void *run_transfer(void *unused) {
    CHECK_EQ(0, coax_run(co_task(transfer())));
    return unused;
}

static co_async void a_loop_for_each_thread(void) {
    pthread_t threads[4];
    co_await transfer();
    for (int i = 0; i < 4; i++) CHECK_EQ(0, pthread_create(&threads[i], NULL, run_transfer, NULL));
    for (int i = 0; i < 4; i++) CHECK_EQ(0, pthread_join(threads[i], NULL));
}

static void stepped_by_hand(void) {
    coax_task *task = co_task(transfer());
    while (!coax_resume(task)) continue;
    CHECK_EQ(0, coax_discard(task));
}

#ifndef _WIN32
static void *misuse(void *stream) {
    need_backend();
    coax_send(stream, "x", 1);
    return NULL;
}

static void use_from_another_thread(void) {
    need_backend();
    CHECK_EQ(0, pthread_create(&thread, NULL, misuse, adopted(open("/dev/null", O_WRONLY))));
    pthread_join(thread, NULL);
}
#endif

int main(void) {
#ifndef _WIN32
    int status = in_child(use_from_another_thread);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
#endif
    RUN(woken_from_another_thread());
    RUN(sleeps_are_never_short());
    RUN(a_loop_for_each_thread());
    stepped_by_hand();
}
