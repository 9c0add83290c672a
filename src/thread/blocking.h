/* The blocking pool: threads for jobs that may block for as long as they like. */
#ifndef COAX_THREAD_BLOCKING_H
#define COAX_THREAD_BLOCKING_H

#include <stdint.h>

struct coax__blocking_job {
    struct coax__blocking_job *next;
    void (*run)(struct coax__blocking_job *job); /* the pool does not touch the job after this */
};

/* Jobs start in order. */
void coax__run_blocking(struct coax__blocking_job *job);

#endif
