/* Groups of loops: posting, awaiting, cancellation across threads, and stopping. */
#include "loops-support.h"

#ifndef _WIN32
#include "others-asleep.h"
#endif

static atomic_int begun, ended;

static co_async int own_index(coax_loops *loops) { return coax_loops_index(loops); }

static co_async void each_loop_has_a_thread(void) {
    coax_loops *loops = started(THREADS);
    CHECK_EQ(THREADS, coax_loops_count(loops));
    CHECK_EQ(-1, coax_loops_index(loops));
    int seen[THREADS];
    co_scope {
        for (int i = 0; i < THREADS; i++)
            co_spawn coax_run_on(loops, i, co_task(seen[i] = own_index(loops)));
    }
    for (int i = 0; i < THREADS; i++) CHECK_EQ(i, seen[i]);
    CHECK_EQ(-EINVAL, coax_post(loops, THREADS, co_task(own_index(loops))));
    CHECK_EQ(-EINVAL, co_await coax_run_on(loops, -1, co_task(own_index(loops))));
    CHECK_EQ(-EDEADLK, coax_run_on_blocking(loops, 0, co_task(own_index(loops))));
    CHECK_EQ(-EDEADLK, coax_loops_close_blocking(loops));

    int result;
    CHECK_EQ(0, co_await coax_run_on(loops, 3, co_task(result = coax_loops_close(loops))));
    CHECK_EQ(-EDEADLK, result);
    CHECK_EQ(0, co_await coax_run_on(loops, 3, co_task(result = coax_loops_wait(loops))));
    CHECK_EQ(-EDEADLK, result);
    CHECK_EQ(0, co_await coax_loops_close(loops));
}

static co_async void count_in_order(int *next, int number) { CHECK_EQ((*next)++, number); }

static void *post_in_order(void *loops) {
    enum { POSTS = 1000 };
    int next = 0;
    for (int i = 0; i < POSTS; i++)
        CHECK_EQ(0, coax_post(loops, 1, co_task(count_in_order(&next, i))));
    CHECK_EQ(0, coax_run_on_blocking(loops, 1, co_task(count_in_order(&next, POSTS))));
    CHECK_EQ(POSTS + 1, next);
    return NULL;
}

static void plain_threads_post_in_order(void) {
    coax_loops *loops = started(2);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(0, pthread_create(&threads[i], NULL, post_in_order, loops));
    for (int i = 0; i < THREADS; i++) CHECK_EQ(0, pthread_join(threads[i], NULL));
    CHECK_EQ(0, coax_loops_wait_blocking(loops));
    CHECK_EQ(0, coax_loops_close_blocking(loops));
}

/* Goes against the order in which coax_loops_wait visits the loops. */
static co_async void relay(coax_loops *loops, int *hops_left) {
    co_await coax_reschedule();
    if (--*hops_left)
        CHECK_EQ(0, coax_post(loops, *hops_left % 4, co_task(relay(loops, hops_left))));
}

static co_async void wait_covers_posts_of_posts(void) {
    coax_loops *loops = started(4);
    for (int hops = 1; hops < 40; hops++) {
        int hops_left = hops;
        CHECK_EQ(0, coax_post(loops, 3, co_task(relay(loops, &hops_left))));
        CHECK_EQ(0, co_await coax_loops_wait(loops));
        CHECK_EQ(0, hops_left);
    }
    CHECK_EQ(0, co_await coax_loops_close(loops));
}

static co_async int sleep_forever(void) {
    begun++;
    co_defer {
        co_await coax_sleep(2 * MS);
        ended++;
    }
    return co_await coax_sleep(COAX_NEVER);
}

static co_async int compute_forever(void) {
    begun++;
    co_defer ended++;
    for (;;) co_try coax_cancelled();
}

static co_async int pass_on(coax_loops *loops, co_async int (*work)(void)) {
    int result;
    co_try co_await coax_run_on(loops, 1, co_task(result = work()));
    return result;
}

static co_async void cause_crosses_two_threads(co_async int (*work)(void), int cause) {
    coax_loops *loops = started(2);
    begun = ended = 0;
    int call, result;
    co_scope {
        call = co_spawn coax_run_on(loops, 0, co_task(result = pass_on(loops, work)));
        co_await until_at_least(&begun, 1);
        if (cause == -ECANCELED) coax_cancel(co_this_scope);
        else coax_set_deadline(co_this_scope, coax_now() + MS);
        CHECK_EQ(cause, co_await coax_sleep(COAX_NEVER));
        CHECK_EQ(cause, co_await coax_run_on(loops, 0, co_task(work())));
    }
    CHECK_EQ(0, call);
    CHECK_EQ(cause, result);
    CHECK_EQ(1, begun);
    CHECK_EQ(1, ended);
    co_await finish(loops);
}

static co_async void post_until_refused(coax_loops *loops, int *refusal) {
    co_await sleep_forever();
    while (!(*refusal = coax_post(loops, 0, co_task(own_index(loops))))) sched_yield();
}

static co_async void stop_cancels_and_waits(void) {
    coax_loops *loops = started(THREADS);
    begun = ended = 0;
    int refusal;
    CHECK_EQ(0, coax_post(loops, 1, co_task(post_until_refused(loops, &refusal))));
    co_timeout (5 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_loops_wait(loops)); }
    CHECK_EQ(0, coax_post(loops, 2, co_task(compute_forever())));
    for (int i = 0; i < 10 * THREADS; i++)
        CHECK_EQ(0, coax_post(loops, i % THREADS, co_task(sleep_forever())));
    co_timeout (0) { CHECK_EQ(0, co_await coax_loops_close(loops)); }
    CHECK_EQ(10 * THREADS + 2, ended);
    CHECK_EQ(-ESHUTDOWN, refusal);
}

static co_async int dawdle_or_wait(uint64_t random, int *runs) {
    ++*runs;
    co_await dawdle(&random);
    return next_random(&random, 2) ? co_await coax_sleep(COAX_NEVER) : 1;
}

/* A lost wake-up hangs, and a double resume shows in the counts. */
static co_async void race_calls(coax_loops *loops, uint64_t random) {
    for (int round = 0; round < 300; round++) {
        int call, cause, result = UNSET, runs = 0;
        co_scope {
            call = co_spawn coax_run_on(loops, (int)next_random(&random, THREADS),
                                        co_task(result = dawdle_or_wait(random, &runs)));
            co_await interrupt(co_this_scope, &random);
            cause = coax_cancelled();
        }
        CHECK_EQ(call == 0, runs);
        CHECK(call ? call == cause && result == UNSET : result == 1 || result == cause);
    }
}

static co_async void completion_races_with_cancellation(void) {
    coax_loops *loops = started(THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK_EQ(0, coax_post(loops, i, co_task(race_calls(loops, (uint64_t)i))));
    co_await race_calls(loops, THREADS);
    co_await finish(loops);
}

#ifndef _WIN32
static co_async void failed_start_leaves_nothing(void) {
    coax_loops *loops;
    CHECK_EQ(-EINVAL, coax_loops_start(&loops, -1));
    CHECK_EQ(-EINVAL, coax_loops_start(&loops, COAX_LOOPS_MAX + 1));
    struct rlimit usual;
    CHECK_EQ(0, getrlimit(RLIMIT_NOFILE, &usual));
    struct rlimit few = {(rlim_t)count_descriptors() + 2, usual.rlim_max};
    CHECK_EQ(0, setrlimit(RLIMIT_NOFILE, &few));
    int error = coax_loops_start(&loops, THREADS);
    CHECK_EQ(0, setrlimit(RLIMIT_NOFILE, &usual));
    CHECK_EQ(-EMFILE, error);
    CHECK(!loops);
    CHECK_EQ(0, co_await coax_loops_close(loops));

    loops = started(0);
    CHECK_EQ(coax_usable_cores(), coax_loops_count(loops));
    co_await finish(loops);
}

static coax_loops *inherited;

static co_async void use_inherited(void) {
    CHECK_EQ(-ESHUTDOWN, coax_post(inherited, 0, co_task(own_index(inherited))));
    CHECK_EQ(-ESHUTDOWN, co_await coax_run_on(inherited, 0, co_task(own_index(inherited))));
    CHECK_EQ(0, co_await coax_loops_close(inherited));
}

/* The parent's threads are not the child's to check for leaks. */
static void run_child(void) { _exit(coax_run(co_task(use_inherited()))); }

static void forked_child_has_no_loops(void) {
    inherited = started(2);
    int index;
    wait_until_other_threads_sleep();
    CHECK_EQ(0, in_child(run_child));
    CHECK_EQ(0, coax_run_on_blocking(inherited, 1, co_task(index = own_index(inherited))));
    CHECK_EQ(1, index);
    CHECK_EQ(0, coax_loops_close_blocking(inherited));
}
#endif

int main(void) {
    RUN(each_loop_has_a_thread());
    plain_threads_post_in_order();
    RUN(wait_covers_posts_of_posts());
    RUN(cause_crosses_two_threads(sleep_forever, -ECANCELED));
    RUN(cause_crosses_two_threads(sleep_forever, -ETIMEDOUT));
    RUN(cause_crosses_two_threads(compute_forever, -ECANCELED));
    RUN(cause_crosses_two_threads(compute_forever, -ETIMEDOUT));
    RUN(stop_cancels_and_waits());
    RUN(completion_races_with_cancellation());
#ifndef _WIN32
    RUN(failed_start_leaves_nothing());
    forked_child_has_no_loops();
#endif
}
