/* Finds the longest turn that a loop takes while something else runs on it. */
#ifndef COAX_TESTS_TURNS_H
#define COAX_TESTS_TURNS_H

#include <coax.h>
#include <time.h>

/* The thread's own time, so that a busy machine does not count. */
static inline int64_t thread_time(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * COAX_SECOND + now.tv_nsec;
}

static inline co_async int watch_turns(int64_t *longest) {
    for (;;) {
        int64_t start = thread_time();
        co_try co_await coax_sleep(COAX_MILLISECOND);
        if (thread_time() - start > *longest) *longest = thread_time() - start;
    }
}

#endif
