/* Waits that cancellation can interrupt. Such a task is in its scope's `waits`, and its node is
 * either in a list (a wait list, a timer slot) or, with a NULL link.prev, names a wake slot. */
#ifndef COAX_RUNTIME_WAITING_H
#define COAX_RUNTIME_WAITING_H

#include "runtime/loop.h"

/* Checkpoints that may be passed between two visits to the scheduler. */
enum { COAX__FUEL = 256 };

static inline coax__strand *coax__begin_wait(coax__context *cx) {
    /* A child's first wait goes back to its parent, which has had no break. */
    if (cx->strand && !coax__loop_of(cx)->bounced) cx->fuel = COAX__FUEL;
    coax__strand *strand = coax__suspend(cx);
    coax__list_append(&strand->scope->waits, &strand->in_scope);
    return strand;
}

/* For a task whose node is in a list. */
static inline void coax__end_wait(coax__strand *strand, int result) {
    coax__list_remove(&strand->node.link);
    coax__list_remove(&strand->in_scope);
    coax__make_ready(strand, coax__int_word(result));
}

/* For a task in coax_await: passes the request on, and leaves it waiting. */
void coax__cancel_await(coax__strand *strand, int error);

/* Makes ready the tasks whose wakes are in the inbox. */
void coax__deliver_wakes(coax__context *cx);

/* The thread is ending: late wakes may still look at its wake slots, so others inherit them. */
void coax__bequeath_wake_slots(struct coax__loop *loop);

#endif
