/* A loop without a loop statement. */
#include "application.h"

co_async int application(void) {
    int count = 0;
    co_scope {
    again:
        co_spawn coax_sleep(COAX_MILLISECOND);
        if (++count < 100) goto again;
    }
    return 0;
}
