#include "answer.h"

co_async int answer(void) {
    co_try co_await coax_sleep(1);
    return twice(HALF);
}
