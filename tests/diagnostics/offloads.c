#include "prelude.h"

co_async int suspends(void) {
    co_scope {
        co_offload {
            co_await rest();
            co_spawn rest();
            coax_cancel(co_this_scope);
            co_timeout (1) {}
            co_offload {}
            co_try co_for (int n, lines()) plain(n);
            rest();
        }
    }
    goto inside;
    co_offload {
    inside:
        plain(1);
    }
    co_parallel {
        for (int i = 0; i < 2; i++) {
            char buffer[8];
            co_spawn fill(buffer);
        }
    }
    return 0;
}

co_async co_generator int yields(void) { co_offload co_yield 1; }

void not_async(void) {
    co_offload plain(1);
    co_parallel plain(2);
}
