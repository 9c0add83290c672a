#include "prelude.h"

co_async co_generator int yields_in_wrong_places(void) {
    co_timeout (COAX_SECOND) { co_yield 1; }
    co_defer co_yield 2;
    return 3;
}

co_generator void nothing(void) {}

co_async int consumes(void) {
    co_yield 1;
    co_for (int line, lines()) plain(line);
    co_for (int n, get(1)) plain(n);
    co_for (int n = 0, numbers(1)) plain(n);
    co_begin(plain(1));
    return 0;
}

int cannot_wait(void) {
    co_try co_for (int line, lines()) plain(line);
    return 0;
}
