/* A function small enough for the optimizer to inline a second copy where it is resumed. */
#include <coax.h>

#include <stdio.h>
#include <stdlib.h>

struct point {
    int x, y;
};

static co_async int work(int n, const char *name) {
    int sum = n * 2;
    struct point where = {1, n};
    char greeting[32] = "hi";
    co_await coax_sleep(COAX_MILLISECOND * n); /* @first */
    sum += where.y;
    for (int i = 0; i < 2; i++) {
        co_await coax_sleep(COAX_MICROSECOND);
        printf("%d %s %s\n", sum + i, greeting, name); /* @print */
    }
    if (n == 1 && getenv("DIE")) abort();
    return sum;
}

co_async int main(void) {
    co_scope {
        co_spawn work(1, "one");
        co_spawn work(500, "two");
    }
}
