#ifndef COAX_RUNTIME_REPORT_H
#define COAX_RUNTIME_REPORT_H

#include <coax/abi.h>

/* The task is about to go on in a cancelled scope. Reports one that keeps doing so. */
COAX__COLD void coax__note_ignored_cancellation(const coax__strand *strand);

/* Reports an error that nobody took as coming from the function of a lazy task, which it frees. */
void coax__blame(coax_task *task, int error);

/* Logs the frames that the running task has saved. */
void coax__log_trace(void);

#endif
