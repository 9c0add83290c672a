/* A co_offload block runs on another thread with the function's variables, and every way out of it
 * comes home first. */
#include "scenario.h"

#include <pthread.h>

static pthread_t home;
static _Thread_local int per_thread;

/* Called through pointers, so that the compiler cannot reuse an earlier answer. */
static bool is_this_home(void) { return pthread_equal(home, pthread_self()); }
static int *errno_here(void) { return &errno; }
static int *per_thread_here(void) { return &per_thread; }
static bool (*volatile at_home)(void) = is_this_home;
static int *(*volatile real_errno)(void) = errno_here;
static int *(*volatile real_per_thread)(void) = per_thread_here;

static co_async void variables(void) {
    struct big {
        long words[40];
    } big = {{1}};
    const int constant = co_await later(3);
    int scalar = 4;
    int pointed_at = 5;
    int *pointer = &pointed_at;
    char text[16] = "in";
    double grown[3];
    co_offload {
        CHECK(!at_home());
        char own[8] = "side";
        memcpy(text + 2, own, sizeof own);
        scalar += constant + *pointer;
        *pointer = 6;
        big.words[39] = big.words[0] + 1;
        grown[2] = 0.5;
    }
    CHECK(at_home());
    CHECK_TEXT("inside", text);
    CHECK_EQ(12, scalar);
    CHECK_EQ(6, pointed_at);
    CHECK_EQ(2, big.words[39]);
    CHECK(grown[2] == 0.5);
}

struct wide {
    long a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t;
};

static co_async struct wide comes_back_larger(long seed) {
    co_offload
        return (struct wide){.a = seed, .t = seed + 1};
    return (struct wide){0};
}

static void note_thread(void) { note(at_home() ? "H" : "P"); }

static co_async int leave(int way) {
    co_defer note_thread();
    for (int round = 0; round < 2; round++) {
        co_defer note_thread();
        co_offload {
            co_defer note_thread();
            if (way == 0) break;
            if (way == 1) continue;
            if (way == 2) goto out;
            if (way == 3) return 33;
            co_try - EIO;
        }
        note("unreached");
    }
    note("-");
out:
    return way;
}

static co_async void jumps(void) {
    CHECK_EQ(0, co_await leave(0));
    CHECK_EVENTS("PH-H");
    CHECK_EQ(1, co_await leave(1));
    CHECK_EVENTS("PHPH-H");
    CHECK_EQ(2, co_await leave(2));
    CHECK_EVENTS("PHH");
    CHECK_EQ(33, co_await leave(3));
    CHECK_EVENTS("PHH");
    CHECK_EQ(-EIO, co_await leave(4));
    CHECK_EVENTS("PHH");
}

static co_async void thread_locals(void) {
    errno = EDOM;
    per_thread = 1;
    co_offload {
        CHECK(&errno == real_errno() && &per_thread == real_per_thread());
        CHECK_EQ(EDOM, errno);
        CHECK_EQ(0, per_thread);
        errno = ERANGE;
    }
    CHECK(&errno == real_errno() && &per_thread == real_per_thread());
    CHECK_EQ(ERANGE, errno);
    CHECK_EQ(1, per_thread);
}

/* Its declaration is jumped over, so it has no storage until the block uses it. */
static co_async int first_used_inside(void) {
    goto use;
    int skipped[4];
use:
    co_offload
        skipped[3] = 7;
    return skipped[3];
}

static co_generator int count_to(int last) {
    int kept[2] = {1, last};
    for (; kept[0] <= kept[1]; kept[0]++) co_yield kept[0];
}

static co_async co_generator int sums(void) {
    for (int last = 2; last <= 3; last++) {
        int sum = 0;
        co_offload
            co_for (int n, count_to(last)) sum += n;
        co_yield sum;
    }
}

static co_async int in_generators_and_defers(void) {
    int total = 0;
    {
        co_defer co_offload total *= 10;
        co_try co_for (int sum, sums()) co_offload total += sum;
    }
    return total;
}

co_async int main(void) {
    home = pthread_self();
    co_await both_ways(variables);
    co_await both_ways(jumps);
    co_await thread_locals();
    struct wide results[2];
    co_scope {
        for (int i = 0; i < 2; i++) results[i] = co_spawn comes_back_larger(10L * i);
    }
    CHECK(results[0].t == 1 && results[1].a == 10 && results[1].t == 11);
    CHECK_EQ(7, co_await first_used_inside());
    CHECK_EQ(90, co_await in_generators_and_defers());
}
