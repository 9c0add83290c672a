#ifndef COAX_LIBUV_TIMEOUTS_H
#define COAX_LIBUV_TIMEOUTS_H

#include <coax/clock.h>

#include <uv.h>

/* libuv counts whole milliseconds, from when its loop last read the clock. */
static inline void start_timer(uv_timer_t *timer, uv_timer_cb callback, int64_t ns) {
    uv_update_time(timer->loop);
    uv_timer_start(timer, callback, ns > 0 ? (uint64_t)((ns - 1) / COAX_MILLISECOND) + 1 : 0, 0);
}

#endif
