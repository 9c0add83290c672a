/* Scopes and cancellation.
 *
 * Threads: any, while the scope lasts. From a thread other than the scope's, a call takes effect
 * when that one next switches tasks or calls coax_cancelled. */
#ifndef COAX_SCOPE_H
#define COAX_SCOPE_H

#include <coax/keywords.h>

/* Cancels the scope and those inside it, shields excepted. Tasks that wait there are made ready;
 * none runs inside this call. A scope stays cancelled, and keeps its first cause. */
void coax_cancel(coax_scope *scope);

/* Sets, moves or, with COAX_NEVER, removes the scope's deadline, a time on coax_now's clock. One in
 * the past cancels the scope at once. Has no effect on a scope that is already cancelled. */
void coax_set_deadline(coax_scope *scope, int64_t when);

/* Returns: 0; -ETIMEDOUT if a deadline has cancelled the running task's innermost scope;
 *          -ECANCELED if anything else has. Plain functions may call it; outside a task it is 0.
 * It looks at the clock, so a loop that only computes can use it to obey a deadline. */
int coax_cancelled(void);

#endif
