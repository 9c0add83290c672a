/* The threads behind co_offload and co_parallel. All of it may be called from any thread. */
#ifndef COAX_THREADS_H
#define COAX_THREADS_H

#include <coax/keywords.h>

/* Returns: how many cores this process can keep busy, going by its affinity mask and the CPU limits
 *          of its control group; at least 1. */
int coax_usable_cores(void);

/* Limits the blocking pool, which runs co_offload blocks, to that many threads; 512 unless set.
 * They start on demand, and end after two idle seconds. Blocks past the limit wait their turn.
 * Returns: 0; -EINVAL if count is less than 1. */
int coax_set_blocking_threads(int count);

/* Sets how many threads run the children of co_parallel, the one that spawns them included. Unless
 * set, it is the environment's COAX_WORKERS, or else coax_usable_cores().
 * Returns: 0; -EINVAL if count is not from 1 to 1024; -EBUSY after the first parallel spawn. */
int coax_set_workers(int count);

#endif
