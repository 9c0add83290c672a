#ifndef COAX_TESTS_WINDOWS_PROCESS_H
#define COAX_TESTS_WINDOWS_PROCESS_H

#include "check.h"

#include <coax/clock.h>

#define WIN32_LEAN_AND_MEAN
#include <winsock2.h>

#include <errno.h>
#include <psapi.h>
#include <tlhelp32.h>
#include <unistd.h>

#undef near
#undef far

/* Sockets. Handles are multiples of 4, and the lowest free one is used first. */
static inline int count_descriptors(void) {
    enum { HANDLES_MAX = 512 };
    int count = 0;
    for (SOCKET handle = 4; handle <= 4 * HANDLES_MAX; handle += 4)
        count += !getsockopt(handle, SOL_SOCKET, SO_TYPE, (char *)&(int){0}, &(int){sizeof(int)});
    return count;
}

static inline int is_inherited(int descriptor) {
    DWORD flags;
    CHECK(GetHandleInformation(LongToHandle(descriptor), &flags));
    return flags & HANDLE_FLAG_INHERIT;
}

/* Wine 8 reports a reset to a reader as the end of the stream, and only to a writer as what it is.
 */
static inline int hidden_error(int descriptor) {
    return send(descriptor, "", 0, 0) < 0 && WSAGetLastError() == WSAECONNRESET ? -ECONNRESET : 0;
}

enum { WAKE_COST = 50 }; /* each goes through Wine's server */

enum { KERNEL_BUFFER_FACTOR = 1 };

static inline int count_threads(void) {
    HANDLE snapshot = CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0);
    THREADENTRY32 entry = {.dwSize = sizeof entry};
    int count = 0;
    CHECK(Thread32First(snapshot, &entry));
    do {
        count += entry.th32OwnerProcessID == GetCurrentProcessId();
    } while (Thread32Next(snapshot, &entry));
    CloseHandle(snapshot);
    return count;
}

static inline long resident_bytes(void) {
    PROCESS_MEMORY_COUNTERS counters;
    CHECK(K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters));
    return (long)counters.WorkingSetSize;
}

/* Of this thread. */
static inline int64_t cpu_time(void) {
    FILETIME times[4]; /* of its start, of its end, in the kernel and outside */
    CHECK(GetThreadTimes(GetCurrentThread(), &times[0], &times[1], &times[2], &times[3]));
    return ((int64_t)times[2].dwLowDateTime + times[3].dwLowDateTime) * 100;
}

/* tests/cross/run.py has a limit for the whole program. */
static inline void fail_after_seconds(unsigned seconds) { (void)seconds; }

#endif
