#include "prelude.h"

struct flags {
    int narrow : 4;
};

co_async void spawns(struct flags *flags) {
    co_spawn rest();
    coax_cancel(co_this_scope);
    co_scope {
        int result = co_spawn get(1);
        co_spawn plain(result);
        flags->narrow = co_spawn get(1);
        co_defer co_spawn rest();
        co_try co_spawn get(1);
    }
    if (plain(1)) co_defer plain(2);
}

int tries(void) {
    co_try malloc(1);
    co_try sizeof(int);
    return 0;
}
