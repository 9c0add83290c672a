/* Each level holds a generator, and the way back is through a table. */
#include "application.h"

static int count(int depth);

static int (*const handlers[])(int) = {count};

static co_generator int once(void) { co_yield 1; }

static int count(int depth) {
    int total = 0;
    co_for (int one, once()) total += one + (depth ? handlers[0](depth - 1) : 0);
    return total;
}

co_async int application(void) { return count(9) != 10; }
