/* Running many jobs, a few at a time. */
#ifndef COAX_JOBS_H
#define COAX_JOBS_H

#include <coax/keywords.h>

/* A negative result is a failure. */
typedef co_async int coax_job(size_t index, void *data);

/* Runs job(0, data) to job(count - 1, data), starting them in order, with at most `limit` in
 * flight. The first failure cancels those in flight, and no more are started.
 * Returns:   0 if all succeeded; the first failure; -EINVAL if limit is 0; -ECANCELED or
 *            -ETIMEDOUT. In every case, only when each job that started has ended.
 * Ownership: data is borrowed until the call completes.
 * Threads:   the jobs run on the caller's.
 * Cancel:    reaches the jobs in flight, and no more are started. */
co_async int coax_run_jobs(size_t count, size_t limit, coax_job *job, void *data);

#endif
