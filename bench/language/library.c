#include "library.h"

#include "../peers/micro/common/bench.h"

co_async uint64_t library_value(uint64_t i, int yields) {
    if (yields) co_await coax_reschedule();
    return value(i);
}

co_async uint64_t library_timed_value(uint64_t i, int yields) {
    co_timeout (10 * COAX_SECOND) {
        if (yields) co_await coax_reschedule();
    }
    return value(i);
}
