/* Lazy tasks, made by co_task(f(x)), and giving other tasks a turn.
 *
 * A coax_task is used once: every call here that takes one frees it, but for coax_resume and
 * coax_done. The function's result goes only to the r of co_task(r = f(x)). Until it has started, a
 * task may pass between threads; after that it stays on its own. */
#ifndef COAX_TASK_H
#define COAX_TASK_H

#include <coax/keywords.h>

/* Runs this thread's loop until the task has ended.
 * Returns: 0; -EDEADLK inside a task (use coax_join), or why the loop could not start. On failure
 *          the task is discarded.
 * Cancel:  only inside a co_offload block, where the task is cancelled with that block's. */
int coax_run(coax_task *task);

/* Runs the task as part of the calling one, as an await would.
 * Returns: 0.
 * Cancel:  the task runs in the caller's scope, and sees its cancellation. */
co_async int coax_join(coax_task *task);

/* Makes the task a child of the scope. It first runs when the scheduler gets to it, even if the
 * scope is cancelled by then.
 * Threads: the scope's. Any other aborts with a message. */
void coax_start(coax_scope *scope, coax_task *task);

/* Starts the task on this thread's loop, in no scope: nothing cancels it or waits for it, and it
 * runs only while some coax_run does. It is for a library's own background work, which the library
 * must end and wait for when it is closed. */
void coax_detach(coax_task *task);

/* For programs that do their own scheduling: runs the task and its children until each has ended,
 * is waiting or has called coax_reschedule. It never blocks, but does notice timers and I/O that
 * are due. No loop runs a task that was started this way.
 * Returns:   coax_done(task).
 * Ownership: the task remains the caller's, to be freed by coax_discard. */
_Bool coax_resume(coax_task *task);

/* Whether a task that coax_resume runs has ended. */
_Bool coax_done(const coax_task *task);

/* Frees a task that has not started or has ended; NULL is allowed. One in between is cancelled and
 * resumed so that its defers run.
 * Returns: 0; -EBUSY if it is still waiting for something after that: resume it until it is done,
 *          then discard it again. */
int coax_discard(coax_task *task);

/* Goes to the back of the run queue, even if no other task is ready.
 * Returns: coax_cancelled(), as it is afterwards. */
static __inline__ co_async int coax_reschedule(void) {
    coax__give_up_turn(coax__cx, COAX__BY_CHOICE);
    return 0;
}

/* How an operation that may finish without waiting begins: it fails in a cancelled scope, and
 * reschedules now and then so that a task that never has to wait cannot starve the others.
 * Returns: coax_cancelled(). */
static __inline__ co_async int coax_checkpoint(void) {
    if (COAX__UNLIKELY(--coax__cx->fuel < 0)) coax__refuel_and_yield(coax__cx);
    return coax__cx->scope->status;
}

#endif
