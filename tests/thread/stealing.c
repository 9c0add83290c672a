/* Children really run on other threads, may await anything there, and are cancelled from afar. */
#define _GNU_SOURCE
#include "io/support.h"

#include <coax.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

enum { WORKERS = 16 };

/* A plain computation, which gives the loop no chance to do anything. */
static void spin_until(const atomic_int *value, int least) {
    for (int64_t end = coax_now() + 60 * COAX_SECOND; *value < least; sched_yield())
        CHECK(coax_now() < end);
}

static co_async void meet(atomic_int *present) {
    ++*present;
    spin_until(present, WORKERS);
}

static co_async void all_work_at_once(void) {
    for (int round = 0; round < 20; round++) {
        atomic_int present = 0;
        co_parallel {
            for (int i = 1; i < WORKERS; i++) co_spawn meet(&present);
            if (round % 2) co_spawn meet(&present);
            if (round % 2) co_await coax_sleep(1); /* which evicts them */
            else co_await meet(&present);
        }
        if (round % 4 == 0) co_await coax_sleep(2 * COAX_MILLISECOND);
    }
}

static co_async int echo_once(coax_stream *s) {
    char byte;
    co_try co_await coax_read_exactly(s, &byte, 1);
    return co_await coax_write(s, &byte, 1);
}

static co_async int await_everything(atomic_int *started, pthread_t spawner) {
    pthread_t self = pthread_self();
    CHECK(!pthread_equal(self, spawner));
    ++*started;
    struct pair pair = co_await open_pair(TCP);
    co_defer co_await close_pair(pair);
    char byte = 0;
    co_scope {
        co_try co_spawn echo_once(pair.far);
        co_try co_await coax_sleep(COAX_MILLISECOND);
        co_try co_await coax_write(pair.near, "x", 1);
        co_try co_await coax_read_exactly(pair.near, &byte, 1);
    }
    co_offload
        byte++;
    CHECK(pthread_equal(self, pthread_self()));
    return byte;
}

static co_async void stolen_child_awaits(void) {
    atomic_int started = 0;
    int result = 0;
    co_parallel {
        result = co_spawn await_everything(&started, pthread_self());
        spin_until(&started, 1);
    }
    CHECK_EQ('y', result);
}

static int compute_until_cancelled(void) {
    for (int64_t end = coax_now() + 60 * COAX_SECOND; !coax_cancelled(); sched_yield())
        CHECK(coax_now() < end);
    return coax_cancelled();
}

static co_async int until_cancelled(atomic_int *started, int depth, bool computes) {
    if (!depth) {
        ++*started;
        return computes ? compute_until_cancelled() : co_await coax_sleep(60 * COAX_SECOND);
    }
    int result = 0;
    co_parallel {
        result = co_spawn until_cancelled(started, depth - 1, computes);
        spin_until(started, 1);
    }
    return result;
}

static co_async void deadline_reaches_grandchildren(void) {
    for (int way = 0; way < 4; way++) {
        atomic_int started = 0;
        int result = 0;
        co_scope
            co_parallel {
                result = co_spawn until_cancelled(&started, 3, way & 1);
                spin_until(&started, 1);
                coax_set_deadline(co_this_scope, coax_now() + COAX_MILLISECOND);
                if (way & 2) CHECK_EQ(-ETIMEDOUT, compute_until_cancelled());
            }
        CHECK_EQ(-ETIMEDOUT, result);
    }
}

static co_async int fail_after(const atomic_int *started) {
    spin_until(started, 2);
    return -EDOM;
}

static co_async int stolen_child_fails(int results[2]) {
    atomic_int started = 0;
    co_parallel {
        results[0] = co_spawn until_cancelled(&started, 0, true);
        results[1] = co_spawn until_cancelled(&started, 0, false);
        co_try co_spawn fail_after(&started);
        CHECK_EQ(-ECANCELED, compute_until_cancelled());
    }
    return 0;
}

static co_async void stop_the_rest(coax_scope *scope, const atomic_int *started, bool by_deadline) {
    spin_until(started, 8);
    if (by_deadline) coax_set_deadline(scope, coax_now() + COAX_MILLISECOND);
    else coax_cancel(scope);
}

static co_async void child_cancels_its_scope(void) {
    for (int round = 0; round < 20; round++) {
        atomic_int started = 0;
        int results[8];
        co_parallel {
            co_spawn stop_the_rest(co_this_scope, &started, round % 2);
            for (int i = 0; i < 8; i++) results[i] = co_spawn until_cancelled(&started, 0, false);
        }
        for (int i = 0; i < 8; i++) CHECK_EQ(round % 2 ? -ETIMEDOUT : -ECANCELED, results[i]);
    }
}

static void *cancel_from_afar(void *scope) {
    coax_cancel(scope);
    return NULL;
}

static co_async void late_cancellation_hits_no_other_scope(void) {
    co_scope {
        pthread_t thread;
        CHECK_EQ(0, pthread_create(&thread, NULL, cancel_from_afar, co_this_scope));
        CHECK_EQ(0, pthread_join(thread, NULL));
    }
    co_scope
        CHECK_EQ(0, co_await coax_sleep(1));
}

static co_async int status_at_start(atomic_int *started) {
    int status = coax_cancelled();
    ++*started;
    return status;
}

static co_async void cancellation(void) {
    int results[2] = {0, 0};
    CHECK_EQ(-EDOM, co_await stolen_child_fails(results));
    CHECK(results[0] == -ECANCELED && results[1] == -ECANCELED);

    atomic_int started = 0;
    co_timeout (0)
        co_parallel {
            results[0] = co_spawn status_at_start(&started);
            spin_until(&started, 1);
        }
    CHECK_EQ(-ETIMEDOUT, results[0]);
}

static _Thread_local bool is_spawner;

static co_async int count_thieves(atomic_int *stolen, int index) {
    if (!is_spawner) ++*stolen;
    else if (index % 1000 == 0) spin_until(stolen, 1000);
    return index;
}

static co_async void wide_scope_is_shared(void) {
    enum { CHILDREN = 100000 };
    static int results[CHILDREN];
    atomic_int stolen = 0;
    is_spawner = true;
    co_parallel
        for (int i = 0; i < CHILDREN; i++) results[i] = co_spawn count_thieves(&stolen, i);
    for (int i = 0; i < CHILDREN; i++) CHECK_EQ(i, results[i]);
    CHECK(stolen >= 1000);
}

static co_async int wait_for_all(atomic_int *present, int count) {
    for (++*present; *present < count;) co_try co_await coax_sleep(COAX_MILLISECOND);
    return 0;
}

static co_async void children_wait_together(void) {
    atomic_int present = 0;
    co_parallel
        for (int i = 0; i < 500; i++) co_spawn wait_for_all(&present, 500);
    CHECK_EQ(500, present);
}

#ifndef _WIN32
static long context_switches(void) {
    struct rusage usage;
    CHECK_EQ(0, getrusage(RUSAGE_SELF, &usage));
    return usage.ru_nvcsw;
}

static co_async void idle_workers_sleep(void) {
    /* They may take a while to settle on a loaded machine. */
    for (int attempt = 0;; attempt++) {
        long before = context_switches();
        clock_t cpu = clock();
        co_await coax_sleep(100 * COAX_MILLISECOND);
        if (context_switches() - before < 8 && clock() - cpu < CLOCKS_PER_SEC / 100) return;
        CHECK(attempt < 50);
    }
}
#endif

co_async int main(void) {
    CHECK_EQ(-EINVAL, coax_set_workers(0));
    co_try coax_set_workers(WORKERS);
    co_await all_work_at_once();
    co_await stolen_child_awaits();
    co_await deadline_reaches_grandchildren();
    co_await cancellation();
    co_await child_cancels_its_scope();
    co_await late_cancellation_hits_no_other_scope();
    co_await wide_scope_is_shared();
    co_await children_wait_together();
#ifndef _WIN32
    co_await idle_workers_sleep();
#endif
}
