/* Two tasks that wait with variables of every kind of storage. */
#include <coax.h>

#include <stdio.h>
#include <stdlib.h>

struct point {
    int x, y;
};

static volatile int sink;

__attribute__((noinline)) static void all_wait(void) { sink = 1; }

__attribute__((noinline)) static co_async int small(int n) {
    co_try co_await coax_sleep((int64_t)n * COAX_MILLISECOND); /* @small_await */
    sink = n;                                                  /* @small_after */
    return n;
}

static co_async int fill(int *out, int delay) {
    *out = co_await small(delay); /* @fill */
    return 0;
}

__attribute__((noinline)) static co_async int order(int id, int delay) {
    const int doomed = id + 100;
    struct point where = {id, 7};
    char label[8] = "tea";
    int total = 0;
    int level = 1;
    if (id) goto inside;
    {
        int skipped;
    inside:
        skipped = doomed;
        for (int level = 2; level < 3; level++) {
            co_try co_await fill(&total, delay); /* @await */
            sink = total + level;                /* @after */
            co_try co_await fill(&skipped, 0);
        }
    }
    return printf("%s %d %d\n", label, where.y + level, total) < 0 || fflush(stdout);
}

co_async int main(void) {
    co_scope {
        co_spawn order(1, 300); /* @spawn */
        co_spawn order(2, 1);
        co_await small(0);
        all_wait();
    }
    return 0;
}
