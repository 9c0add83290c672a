/* Up to `limit` workers each take the next job until none is left, so memory does not grow with the
 * number of jobs. */
#include <coax/jobs.h>
#include <coax/task.h>

#include <errno.h>

struct batch {
    coax_job *job;
    void *data;
    size_t next, count;
};

static co_async int coax__work(struct batch *batch) {
    while (batch->next < batch->count) {
        co_try co_await batch->job(batch->next++, batch->data);
        if (batch->next < batch->count) co_try co_await coax_checkpoint();
    }
    return 0;
}

co_async int coax_run_jobs(size_t count, size_t limit, coax_job *job, void *data) {
    if (!limit) return -EINVAL;
    struct batch batch = {.job = job, .data = data, .count = count};
    co_scope {
        do {
            co_try co_await coax_checkpoint();
            co_try co_spawn coax__work(&batch);
        } while (--limit && batch.next < count);
    }
    return 0;
}
