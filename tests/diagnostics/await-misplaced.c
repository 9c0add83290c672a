#include "prelude.h"

int load(void) { return co_await get(1); }

co_generator int counts(void) { co_yield co_await get(1); }

int early = co_await get(1);

co_async int wrong_operands(coax_task *task) {
    static int once = co_await get(1);
    co_await task;
    co_await plain(1);
    co_await numbers(1);
    return once;
}

int main(void) {
    co_timeout (COAX_SECOND) { }
}

co_async int swapped(void) { return co_await co_try get(1); }
