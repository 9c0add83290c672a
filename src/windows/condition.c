#include "posix.h"

#include <coax/clock.h>

#include <errno.h>

int coax__wait_for_condition(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             const struct timespec *until) {
    int64_t left = until->tv_sec * COAX_SECOND + until->tv_nsec - coax_now();
    if (left <= 0) return ETIMEDOUT;
    struct timespec timeout = {.tv_sec = left / COAX_SECOND, .tv_nsec = left % COAX_SECOND};
    return pthread_cond_timedwait_relative_np(condition, mutex, &timeout);
}
