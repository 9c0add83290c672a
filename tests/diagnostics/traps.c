#include "prelude.h"

co_async int traps(int limited) {
    if (limited)
        co_timeout (COAX_SECOND) { co_await rest(); }
    else plain(1);
    co_task(rest());
    co_scope {
        co_defer coax_cancel(co_this_scope);
        int first, second;
        first = co_spawn get(1);
        second = co_spawn get(2);
        return first + second;
    }
}
