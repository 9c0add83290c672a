#include "prelude.h"

co_async int enters(int which) {
    if (which) goto inside;
    co_scope {
    inside:
        co_spawn rest();
    }
    if (which) goto out;
    co_defer plain(1);
out:
    switch (which) {
    case 0:
        co_defer plain(2);
        break;
    case 1:
        break;
    }
    return 0;
}

int repeats(void) {
again:
    co_defer plain(1);
    if (plain(2)) goto again;
    return 0;
}

int leaves(void) {
    for (;;) {
        co_defer { if (plain(1)) break; }
        co_defer goto out;
        co_defer co_try plain(2);
        co_defer return 1;
    }
out:
    return 0;
}

void computed(void) {
    void *target = &&out;
    {
        co_defer plain(1);
        goto *target;
    }
out:;
}
