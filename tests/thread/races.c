/* Wakes, cancellations, deadlines and completions race on 16 threads. A lost wake-up hangs, and a
 * double resume or a skipped child upsets a count. */
#include "system.h"

#include <coax.h>
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

enum { THREADS = 16, TREES = 150, WAKES = 100000 / WAKE_COST };

static atomic_long spawned, started, ended;

static unsigned mix(unsigned seed) {
    seed = (seed ^ seed >> 15) * 2246822519U + 1;
    return (seed ^ seed >> 13) * 3266489917U;
}

static co_async int leaf(unsigned seed) {
    int ran = 0;
    switch (seed % 8) {
    case 0: return co_await coax_sleep(seed % 200 * COAX_MICROSECOND);
    case 1: return co_await coax_reschedule();
    case 2:
        co_offload
            ran++;
        CHECK_EQ(1, ran);
        return coax_cancelled();
    case 3: sched_yield(); return coax_cancelled();
    case 4: return seed % 160 == 4 ? -EDOM : 0;
    default: return 0;
    }
}

static co_async int tree(unsigned seed, int depth) {
    started++;
    co_defer ended++;
    seed = mix(seed);
    if (!depth) return co_await leaf(seed >> 8);
    int results[3] = {1, 1, 1};
    co_defer for (int i = 0; i < 3; i++) CHECK(results[i] <= 0);
    spawned += 3;
    co_timeout (seed % 5 ? 60 * COAX_SECOND : seed % 300 * COAX_MICROSECOND) {
        if (seed & 256) {
            co_parallel {
                for (int i = 0; i < 3; i++) results[i] = co_try co_spawn tree(seed + i, depth - 1);
                if (seed & 512) (void)co_await leaf(seed >> 12);
                if (seed % 23 == 0) coax_cancel(co_this_scope);
            }
        } else {
            co_parallel {
                for (int i = 0; i < 3; i++) results[i] = co_spawn tree(seed + i, depth - 1);
                if (seed & 512) co_try co_await leaf(seed >> 12);
            }
        }
    }
    return 0;
}

static co_async void forest(unsigned seed) {
    for (unsigned i = 0; i < TREES; i += 2) {
        int results[2];
        spawned += 2;
        co_scope
            for (unsigned k = 0; k < 2; k++) results[k] = co_spawn tree(seed + i + k, 4);
        for (int k = 0; k < 2; k++)
            CHECK(!results[k] || results[k] == -EDOM || results[k] == -ECANCELED ||
                  results[k] == -ETIMEDOUT);
    }
}

static void *run_forest(void *seed) {
    CHECK_EQ(0, coax_run(co_task(forest(*(unsigned *)seed))));
    return NULL;
}

/* The other thread finishes each operation at once, while the task is still suspending. */
static struct {
    coax_waker waker;
    sem_t begun;
} operation;

static int start(void *unused, coax_waker waker) {
    operation.waker = waker;
    (void)unused;
    sem_post(&operation.begun);
    return COAX_PENDING;
}

static void *finish_each(void *unused) {
    for (int round = 1; round <= WAKES; round++) {
        int tries = 0;
        while (tries < 300 && sem_trywait(&operation.begun)) tries++;
        if (tries == 300) CHECK_EQ(0, sem_wait(&operation.begun));
        CHECK(coax_wake(operation.waker, round));
    }
    return unused;
}

static co_async void await_each(void) {
    for (int round = 1, kept = 7; round <= WAKES; round++, kept++) {
        CHECK_EQ(round, co_await coax_await(start, NULL, NULL));
        CHECK_EQ(round + 6, kept);
    }
}

static void ignore(int error, const char *file, int line) {
    (void)file;
    (void)line;
    CHECK(error == -EDOM || error == -ETIMEDOUT);
}

int main(void) {
    CHECK_EQ(0, coax_set_workers(THREADS));
    coax_set_error_hook(ignore);
    /* Threads that come and go beside each other, so that each helps only with its own trees. */
    pthread_t threads[2];
    unsigned seeds[] = {1000, 2000, 3000, 4000};
    for (int i = 0; i < 4; i++) {
        CHECK_EQ(0, pthread_create(&threads[i % 2], NULL, run_forest, &seeds[i]));
        if (i) CHECK_EQ(0, pthread_join(threads[(i - 1) % 2], NULL));
    }
    CHECK_EQ(0, pthread_join(threads[1], NULL));
    CHECK_EQ(spawned, started);
    CHECK_EQ(spawned, ended);

    CHECK_EQ(0, sem_init(&operation.begun, 0, 0));
    CHECK_EQ(0, pthread_create(&threads[0], NULL, finish_each, NULL));
    CHECK_EQ(0, coax_run(co_task(await_each())));
    CHECK_EQ(0, pthread_join(threads[0], NULL));
}
