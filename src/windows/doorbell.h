/* A doorbell is a completion port, on which a ring is a packet without an operation. The back end
 * uses the same port, so a loop has one thing to sleep on. */
#ifndef COAX_WINDOWS_DOORBELL_H
#define COAX_WINDOWS_DOORBELL_H

#include "platform/platform.h"

#include <coax/clock.h>

#include <windows.h>

static inline HANDLE coax__port_of(const struct coax__doorbell *doorbell) {
    return LongToHandle(doorbell->descriptor);
}

static inline DWORD coax__to_milliseconds(int64_t ns) {
    if (ns == COAX_NEVER) return INFINITE;
    int64_t rounded_up = ns / COAX_MILLISECOND + (ns % COAX_MILLISECOND != 0);
    return rounded_up < INFINITE ? (DWORD)rounded_up : INFINITE - 1;
}

#endif
