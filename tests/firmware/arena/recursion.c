/* Each level holds a generator, and the way back is through a function that uses no keyword. */
#include "application.h"

static int descend(int depth);

static co_generator int once(void) { co_yield 1; }

static int count(int depth) {
    int total = 0;
    co_for (int one, once()) total += one + descend(depth);
    return total;
}

static int descend(int depth) { return depth ? count(depth - 1) : 0; }

co_async int application(void) { return count(9) != 10; }
