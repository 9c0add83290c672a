/* Whichever thread ends the process, the output that other loops still hold is sent first. */
#ifndef COAX_IO_EXIT_H
#define COAX_IO_EXIT_H

#include "runtime/inbox.h"

struct coax__exit_duty {
    coax__link link; /* under the shared lock */
    struct coax__message request;
    struct coax__loop *loop;
    int process_id;
    bool may_be_stuck; /* it was awake when asked */
};

void coax__flush_at_exit(struct coax__exit_duty *duty, int process_id);
void coax__forget_at_exit(struct coax__exit_duty *duty);

/* From driver.c: sends all of this thread's output, waiting COAX__CLOSE_TIMEOUT_NS at most. */
void coax__finish_sending(void);

#endif
