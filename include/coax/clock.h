/* Time, in nanoseconds on a monotonic clock. */
#ifndef COAX_CLOCK_H
#define COAX_CLOCK_H

#include <coax/keywords.h>

#define COAX_MICROSECOND INT64_C(1000)
#define COAX_MILLISECOND INT64_C(1000000)
#define COAX_SECOND INT64_C(1000000000)
#define COAX_NEVER INT64_MAX /* as a duration or as a deadline */

/* Threads: any. */
int64_t coax_now(void);

/* Waits for a duration, or until a time: never less, and on an idle loop within 1 ms more. If that
 * is already over, the task still goes to the back of the run queue.
 * Returns: 0; -ECANCELED or -ETIMEDOUT.
 * Cancel:  safe. */
co_async int coax_sleep(int64_t ns);
co_async int coax_sleep_until(int64_t when);

/* A reading of the clock plus a duration, stopping at COAX_NEVER. */
COAX__INLINE int64_t coax__later_by(int64_t now, int64_t ns) {
    return ns < COAX_NEVER - now ? now + ns : COAX_NEVER;
}

#endif
