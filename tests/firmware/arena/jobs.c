/* The loop that starts tasks is in coax. */
#include "application.h"

static co_async int job(size_t index, void *data) {
    (void)index;
    (void)data;
    return co_await coax_sleep(COAX_MILLISECOND);
}

co_async int application(void) { return co_await coax_run_jobs(100, 8, job, NULL); }
