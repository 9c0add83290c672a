/* Each result is just too large for the scratch area that the one before it left. */
#include "application.h"

#define RESULT_OF(size)                                                                            \
    struct result_##size {                                                                         \
        char bytes[size];                                                                          \
    };                                                                                             \
    static co_async struct result_##size make_##size(void) {                                       \
        (void)co_await coax_sleep(COAX_MILLISECOND);                                               \
        return (struct result_##size){{0}};                                                        \
    }

RESULT_OF(264)
RESULT_OF(536)
RESULT_OF(1080)

co_async int application(void) {
    (void)co_await make_264();
    (void)co_await make_536();
    (void)co_await make_1080();
    return 0;
}
