/* Tasks that belong to the loop's I/O and to no caller. They have a run queue of their own, which
 * the driver runs, so they can finish at exit, when no other task may run. */
#ifndef COAX_IO_BACKGROUND_H
#define COAX_IO_BACKGROUND_H

#include <coax.h>

#include <stdbool.h>

struct coax__background {
    coax_scope scope;
    coax__queue ready;
    bool has_run; /* since the driver last cleared this, and a task was left waiting */
};

void coax__init_background(struct coax__background *background);

/* Runs the task at once, to its first suspension. */
void coax__start_in_background(struct coax__background *background, coax_task *task);

/* Runs once each task that is ready. */
void coax__run_background(struct coax__background *background);

#endif
