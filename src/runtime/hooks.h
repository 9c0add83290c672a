/* Where src/debug joins the core. A build without it makes each of these do nothing. */
#ifndef COAX_RUNTIME_HOOKS_H
#define COAX_RUNTIME_HOOKS_H

#include "runtime/loop.h"

enum { COAX__COUNTING = 2 }; /* in cx->unpooled: every block goes by way of the histogram */

/* Atomic. Set for good by the first tool that needs to see each step. */
extern bool coax__is_observing;

void coax__on_main(void);
/* NULL in a program that has generators but no scheduler, which these would bring in. */
__attribute__((weak)) void coax__on_loop_start(struct coax__loop *loop);
__attribute__((weak)) void coax__on_loop_end(struct coax__loop *loop);
void coax__on_pause(void); /* the loop stops running tasks for now */
void coax__on_idle(struct coax__loop *loop, int64_t deadline);

/* Runs the step, with the tools that are on. */
void coax__observe_step(struct coax__loop *loop, coax__strand *strand,
                        void (*step)(struct coax__loop *loop, coax__strand *strand));
/* Comes before a task is taken off the queue. It may put another first. */
void coax__choose_next(coax__queue *queue);

/* Called only once src/debug has turned counting on. Weak for the same reason. */
__attribute__((weak)) void *coax__take_counted(coax__context *cx, unsigned size_class);
__attribute__((weak)) void coax__give_counted(coax__context *cx, void *block, unsigned size_class);
__attribute__((weak)) void coax__count_large_block(void);

static inline bool coax__is_observed(void) {
    return COAX__CAN_DEBUG &&
           COAX__UNLIKELY(__atomic_load_n(&coax__is_observing, __ATOMIC_RELAXED));
}

static inline bool coax__is_counting(const coax__context *cx) {
    return COAX__CAN_DEBUG && cx->unpooled == COAX__COUNTING;
}

static inline void coax__note_lag(struct coax__loop *loop, int64_t lag) {
    if (COAX__CAN_DEBUG && lag > loop->lag) loop->lag = lag;
}

#endif
