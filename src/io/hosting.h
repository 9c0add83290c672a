/* What every kind of host shares: a root scope, and turns that end where the loop would sleep. */
#ifndef COAX_IO_HOSTING_H
#define COAX_IO_HOSTING_H

#include "runtime/loop.h"

struct coax__hosting {
    struct coax__host host;
    coax_scope scope;
    int descriptor; /* the back end's: readable for I/O, and for messages from other threads */
};

/* Makes it this thread's host, with a first turn due. Returns as coax_host_open. */
int coax__begin_hosting(struct coax__hosting *hosting,
                        void (*ask_for_turn)(struct coax__host *host));

/* Aborts unless it is this thread's host. Returns -EDEADLK inside a task, or else 0. */
int coax__check_hosting(const struct coax__hosting *hosting);

/* Returns when the next is due, unless the descriptor or ask_for_turn says so first: 0 for now. */
int64_t coax__take_hosted_turn(struct coax__hosting *hosting);

/* Cancels the tasks and waits for them. The host must have stopped watching the descriptor. */
void coax__end_hosting(struct coax__hosting *hosting);

#endif
