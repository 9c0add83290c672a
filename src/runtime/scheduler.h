#ifndef COAX_RUNTIME_SCHEDULER_H
#define COAX_RUNTIME_SCHEDULER_H

#include "runtime/inbox.h"

static inline void coax__init_queue(coax__queue *queue) {
    queue->head = NULL;
    queue->tail = &queue->head;
    queue->loop = coax__thread_loop;
}

static inline coax__strand *coax__dequeue(coax__queue *queue) {
    coax__link *first = queue->head;
    if (first && COAX__UNLIKELY(!(queue->head = first->next))) queue->tail = &queue->head;
    return (coax__strand *)first;
}

static inline void coax__sleep(struct coax__loop *loop, int64_t deadline) {
    if (loop->idler) loop->idler->wait(loop->idler, deadline);
    else coax__wait_for_message(loop, deadline);
}

/* Runs the loop until the scope has no children. */
void coax__run_scope(struct coax__loop *loop, coax_scope *root);

/* Polls, and runs tasks until none is ready or about `ns` have passed. It never sleeps. */
void coax__run_turn(struct coax__loop *loop, int64_t ns);

/* What was running when a queue other than the loop's was entered: perhaps a task, even one whose
 * parents are waiting to bounce back. */
struct coax__interrupted {
    coax__strand *strand;
    coax_scope *scope;
    coax__queue *queue;
    coax__link *bounced, **bounce_tail;
    uintptr_t stack_limit;
    int fuel;
};

/* Between these two, the caller may step the tasks of that queue. */
struct coax__interrupted coax__enter_queue(struct coax__loop *loop, coax__queue *ready);
void coax__leave_queue(struct coax__loop *loop, const struct coax__interrupted *outer);

/* Runs one ready task to its next real suspension. */
void coax__step(struct coax__loop *loop, coax__strand *strand);

/* Makes ready, without sleeping, the tasks whose wake, timer or I/O has come. */
void coax__poll(struct coax__loop *loop);

#endif
