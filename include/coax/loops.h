/* A loop per thread: starting a group of loops, and running lazy tasks on them.
 *
 *     coax_loops *loops;
 *     co_try coax_loops_start(&loops, 0);
 *     co_defer co_await coax_loops_close(loops);
 *     co_try co_await coax_run_on(loops, 0, co_task(size = measure(path)));
 *
 * A task sees all that its poster wrote before posting it. Tasks that one thread posts to one loop
 * start in that order.
 *
 * Threads: any, for every call here.
 * Fork:    the child has none of the threads. There a group refuses tasks with -ESHUTDOWN, and
 *          closing only frees it. */
#ifndef COAX_LOOPS_H
#define COAX_LOOPS_H

#include <coax/keywords.h>

typedef struct coax_loops coax_loops;

#define COAX_LOOPS_MAX 4096

/* Starts that many threads, each running a loop; with 0, one for each usable core.
 * Returns:   0; -EINVAL unless count is from 0 to COAX_LOOPS_MAX; or why a thread or its loop could
 *            not start. On failure *out is NULL and no thread is left.
 * Ownership: the group is the caller's, until coax_loops_close. */
int coax_loops_start(coax_loops **out, int count);

/* The loops are numbered from 0 to one less than this. */
int coax_loops_count(const coax_loops *loops);

/* Returns: the number of the calling thread's loop, or -1 if it is not one of them. */
int coax_loops_index(const coax_loops *loops);

/* Queues a task for a loop, and returns at once. The queue has no limit. The task belongs to the
 * group, not to the caller's scope, so what it is handed must last until it ends.
 * Returns:   0, and the task will run, if only in a cancelled scope; -EINVAL if there is no such
 *            loop; -ESHUTDOWN once the group is closing.
 * Ownership: takes the task. After an error it has not run, so its arguments are the caller's. */
int coax_post(coax_loops *loops, int index, coax_task *task);

/* Runs a task on a loop and waits until it has ended, so it may use the caller's variables. Its
 * result goes only to the r of co_task(r = f(x)).
 * Returns:   0 once it has run; otherwise as coax_post, or -ECANCELED or -ETIMEDOUT if the caller
 *            was cancelled already.
 * Ownership: as coax_post.
 * Cancel:    reaches the task, with the same cause. The call still waits for its end. */
co_async int coax_run_on(coax_loops *loops, int index, coax_task *task);

/* Waits until every task given to coax_post has ended, those that they post included.
 * Returns: 0; -EDEADLK on one of the loops; -ESHUTDOWN; -ECANCELED or -ETIMEDOUT.
 * Cancel:  safe. The tasks go on. */
co_async int coax_loops_wait(coax_loops *loops);

/* Cancels the group's tasks, waits for them and for the threads to end, and frees the group. Those
 * tasks may go on using it, but no other call on it may begin. NULL is allowed.
 * Returns: 0; -EDEADLK, having done nothing, on one of the loops.
 * Cancel:  has no effect. */
co_async int coax_loops_close(coax_loops *loops);

/* The same three for plain threads, which they block. Inside a task they give -EDEADLK. In a
 * co_offload block, the first two are cancelled with its task. */
int coax_run_on_blocking(coax_loops *loops, int index, coax_task *task);
int coax_loops_wait_blocking(coax_loops *loops);
int coax_loops_close_blocking(coax_loops *loops);

#endif
