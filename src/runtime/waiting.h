/* Waits that cancellation can interrupt. Such a task is in its scope's `waits`, and its node is
 * either in a list (a wait list, a timer slot) or, with a NULL link.prev, names a foreign wait.
 * link.next is then NULL, or the site of the co_offload block that the task is in. */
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

/* A wait for something outside the loop. Cancelling is only a request, made at most once. */
struct coax__foreign_wait {
    void (*interrupt)(struct coax__foreign_wait *wait, int error);
};

static inline coax__strand *coax__begin_foreign_wait(coax__context *cx,
                                                     struct coax__foreign_wait *wait) {
    coax__strand *strand = coax__begin_wait(cx);
    strand->node.link = (coax__link){NULL, NULL};
    strand->node.u.data = wait;
    return strand;
}

/* For a task whose innermost frame is elsewhere, and may be in use by another thread. */
static inline void coax__note_offloaded(coax__strand *strand, const coax__site *site) {
    strand->node.link.next = (coax__link *)site;
}

/* Takes the task out of cancellation's reach, in such a way that it can be removed again. A strand
 * without a scope only stands in for a task, and is left in no list. */
static inline void coax__stop_listening(coax__strand *strand) {
    coax__list_remove(&strand->in_scope);
    if (COAX__HAS_DIAGNOSTICS && strand->scope)
        coax__list_append(&coax__thread_loop->unheeding, &strand->in_scope);
    else coax__list_init(&strand->in_scope);
}

static inline void coax__interrupt_foreign_wait(coax__strand *strand, int error) {
    struct coax__foreign_wait *wait = strand->node.u.data;
    coax__stop_listening(strand);
    wait->interrupt(wait, error);
}

/* The thread is ending: late wakes may still look at its wake slots, so others inherit them. */
void coax__bequeath_wake_slots(struct coax__loop *loop);

#endif
