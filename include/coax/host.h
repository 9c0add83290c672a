/* Running tasks inside another event loop, the host. It watches one descriptor, and calls
 * coax_host_run_once whenever that is readable. Its callbacks may use every plain function of coax:
 * if one starts, wakes or cancels a task, or sends, the descriptor becomes readable.
 *
 * Threads: a host belongs to the thread that opened it, in the process that opened it. Use by
 * another aborts with a message. */
#ifndef COAX_HOST_H
#define COAX_HOST_H

#include <coax/keywords.h>

typedef struct coax_host coax_host;

/* Returns:   0; -EBUSY if the thread has a host; -EDEADLK inside a task; or why the back end could
 *            not start. On failure *out is NULL.
 * Ownership: the caller's, until coax_host_close. */
int coax_host_open(coax_host **out);

/* The scope to start tasks in, with coax_start. It lasts until the host is closed. */
coax_scope *coax_host_scope(coax_host *host);

/* Returns:   a descriptor that is readable, as a level, while a run is due: for I/O, a timer, a
 *            wake from any thread or a task that is ready.
 * Ownership: the host's. Only watch it, and stop before closing the host. */
int coax_host_descriptor(const coax_host *host);

/* Returns: when the next run is due unless the descriptor is readable first, on coax_now's clock: 0
 *          if it is due now, or COAX_NEVER. It is for a loop that plans ahead; one that watches the
 *          descriptor need not ask. */
int64_t coax_host_deadline(const coax_host *host);

/* Runs the tasks that can run, without waiting. After about a millisecond it leaves the rest for
 * the next call. It may be called when nothing is due.
 * Returns: 1 while the scope has tasks; 0 if it has none; -EDEADLK inside a task. */
int coax_host_run_once(coax_host *host);

/* Cancels the scope, waits for its tasks to end and frees the host. NULL is allowed. The other loop
 * does not run meanwhile: if a task needs it in order to end, first cancel the scope and keep that
 * loop going until coax_host_run_once gives 0.
 * Returns: 0; -EDEADLK, having done nothing, inside a task. */
int coax_host_close(coax_host *host);

#endif
