/* co_parallel means the same whether its children are called, evicted or stolen. */
#include "scenario.h"

#include <stdatomic.h>
#ifdef _WIN32
#include <process.h>
#else
#include <sys/wait.h>
#include <unistd.h>
#endif

static co_async long fib(int n) {
    if (n < 2) return n == 1 && really_suspends ? co_await later(1) : n;
    long a;
    long b;
    co_parallel {
        a = co_spawn fib(n - 1);
        b = co_await fib(n - 2);
    }
    return a + b;
}

struct wide {
    const long first;
    long double middle;
    char rest[200];
};

static co_async long measure(struct wide wide, const char *text, const int *none, short small) {
    co_await pause_once();
    return wide.first + (long)wide.middle + wide.rest[199] + (long)strlen(text) + !none + small;
}

struct triple {
    long a, b, c;
};

static co_async struct triple spread(long seed) {
    co_await pause_once();
    return (struct triple){seed, seed + 1, seed + 2};
}

static co_async void store(int *place, const int *values) {
    co_await pause_once();
    *place = values[1];
}

static co_async void operands(void) {
    co_async int (*pointer)(int) = later;
    struct {
        int bits : 5;
    } packed = {-3};
    struct wide wide = {.first = 1, .middle = 2.5L, .rest[199] = 4};
    long measured = 0;
    double converted = 0;
    int awaited = 0;
    int stored = 0;
    struct triple triples[3];
    co_parallel {
        measured = co_spawn measure(wide, "12345678", 0, packed.bits);
        wide.rest[199] = 0; /* the child has its own copy */
        converted = co_spawn pointer(7);
        pointer = NULL;
        for (int i = 0; i < 3; i++) triples[i] = co_spawn spread(10L * i);
        co_spawn store(&stored, (int[]){5, 6});
        awaited = co_spawn later(co_await later(8));
    }
    CHECK_EQ(13, measured);
    CHECK(converted == 7.0);
    CHECK_EQ(8, awaited);
    CHECK_EQ(6, stored);
    CHECK(triples[0].c == 2 && triples[1].a == 10 && triples[2].b == 21);
}

static co_async void add(atomic_int *sum, int amount) { *sum += co_await later(amount); }

static co_async int leave(int way) {
    atomic_int sum = 0;
    for (int round = 0; round < 2; round++) {
        co_parallel {
            co_spawn add(&sum, 1);
            int declared_later = 10;
            co_defer sum += sum % 10 == round + 1 ? declared_later : 1000;
            if (way == 0) break;
            if (way == 1) continue;
            if (way == 2) goto out;
            co_spawn add(&sum, 100);
            if (way == 3) return 33;
        }
    }
out:
    return sum;
}

static co_async void jumps(void) {
    CHECK_EQ(11, co_await leave(0));
    CHECK_EQ(22, co_await leave(1));
    CHECK_EQ(11, co_await leave(2));
    CHECK_EQ(33, co_await leave(3));
    CHECK_EQ(222, co_await leave(4));
}

static co_async void nesting(void) {
    atomic_int sum = 0;
    co_parallel {}
    co_parallel {
        co_spawn add(&sum, 1);
        co_parallel {
            co_spawn add(&sum, 2);
            co_timeout (COAX_SECOND * 60) {
                co_spawn add(&sum, 4);
                co_parallel
                    co_spawn add(&sum, 8);
                co_offload
                    sum += 16;
            }
            co_spawn add(&sum, 32);
        }
        CHECK(sum >= 62);
        co_spawn add(&sum, 64);
    }
    CHECK_EQ(127, sum);
}

static co_async int wait_for_cancellation(atomic_int *cause) {
    *cause = co_await coax_sleep(60 * COAX_SECOND);
    return *cause;
}

static co_async int leave_with_error(atomic_int causes[2]) {
    co_parallel {
        co_spawn wait_for_cancellation(&causes[0]);
        co_await pause_once();
        co_spawn wait_for_cancellation(&causes[1]);
        co_try - EIO;
    }
    return 0;
}

static co_async int fail_fast(atomic_int causes[2]) {
    co_parallel {
        co_try co_spawn wait_for_cancellation(&causes[0]);
        co_try co_spawn later(-EDOM);
        co_try co_spawn wait_for_cancellation(&causes[1]);
    }
    return 0;
}

static co_async void errors(void) {
    atomic_int causes[2] = {0, 0};
    CHECK_EQ(-EIO, co_await leave_with_error(causes));
    CHECK(causes[0] == -ECANCELED && causes[1] == -ECANCELED && !coax_cancelled());
    causes[0] = causes[1] = 0;
    CHECK_EQ(-EDOM, co_await fail_fast(causes));
    CHECK(causes[0] == -ECANCELED && causes[1] == -ECANCELED && !coax_cancelled());
    causes[0] = causes[1] = 0;
    co_timeout (COAX_MILLISECOND)
        co_parallel
            co_spawn wait_for_cancellation(&causes[0]);
    co_parallel {
        co_spawn wait_for_cancellation(&causes[1]);
        coax_cancel(co_this_scope);
    }
    CHECK(causes[0] == -ETIMEDOUT && causes[1] == -ECANCELED);
}

/* Deep enough to bounce, both in the spawner's own code and in its children. */
static co_async int descend(int depth) {
    if (!depth) return 0;
    int below;
    int beside;
    co_parallel {
        beside = co_spawn later(1);
        /* NOLINTNEXTLINE(bugprone-branch-clone): the linter does not see the keywords */
        if (depth % 1000 < 500) below = co_spawn descend(depth - 1);
        else below = co_await descend(depth - 1);
    }
    return below + beside;
}

static co_async co_generator long fibs(void) {
    for (int n = 5; n <= 6; n++) {
        long value;
        co_parallel
            value = co_spawn fib(n);
        co_yield value;
    }
}

static co_async void recursion(void) {
    CHECK_EQ(6765, co_await fib(20));
    CHECK_EQ(20000, co_await descend(20000));
    long sum = 0;
    int status;
    co_for (long value, fibs(), &status) sum += value;
    CHECK(status == 0 && sum == 13);
}

static co_async void everything(void) {
    co_await both_ways(operands);
    co_await both_ways(jumps);
    co_await both_ways(nesting);
    co_await both_ways(errors);
    co_await both_ways(recursion);
}

static void with_workers(int count) {
    CHECK_EQ(0, coax_set_workers(count));
    CHECK_EQ(0, coax_run(co_task(everything())));
    CHECK_EQ(-EBUSY, coax_set_workers(2));
}

/* A process has one number of workers. */
#ifdef _WIN32
int main(int argc, char **argv) {
    with_workers(argc > 1 ? 1 : 4);
    CHECK(argc > 1 || _spawnl(_P_WAIT, argv[0], "parallel", "alone", NULL) == 0);
}
#else
int main(void) {
    pid_t child = fork();
    with_workers(child ? 4 : 1);
    int status = 0;
    CHECK(!child || (waitpid(child, &status, 0) == child && status == 0));
}
#endif
