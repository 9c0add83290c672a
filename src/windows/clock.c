#include "platform/platform.h"

#include <coax/clock.h>

#include <windows.h>

int64_t coax_now(void) {
    LARGE_INTEGER ticks;
    LARGE_INTEGER per_second;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&per_second);
    return ticks.QuadPart / per_second.QuadPart * COAX_SECOND +
           ticks.QuadPart % per_second.QuadPart * COAX_SECOND / per_second.QuadPart;
}

int64_t coax__now_or_later(void) { return coax_now(); }
