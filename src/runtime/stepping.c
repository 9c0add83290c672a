/* Tasks that the program steps by hand. Each has a root scope with a run queue of its own, which
 * every scope inside inherits, so no loop ever sees its tasks. */
#include "runtime/scheduler.h"
#include "runtime/task.h"

#include <coax/scope.h>
#include <coax/task.h>

struct coax__stepper {
    coax_scope root;
    coax__queue ready;
    bool running;
};

static void start_stepping(struct coax__loop *loop, coax_task *task) {
    struct coax__stepper *stepper = coax__take(&loop->cx, sizeof *stepper, sizeof(coax__word));
    coax__init_queue(&stepper->ready);
    coax__init_scope(&stepper->root, COAX__PLAIN_SCOPE, &stepper->ready);
    stepper->running = false;
    coax__launch_task(&stepper->root, task);
    task->stepper = stepper;
    loop->hand_stepped++;
}

static void run_until_all_wait(struct coax__loop *loop, coax__queue *ready) {
    coax__queue next_time;
    coax__init_queue(&next_time);
    for (coax__strand *strand; (strand = coax__dequeue(ready));) {
        if (strand->node.u.result == COAX__RESCHEDULED) {
            strand->node.u.result = COAX__PREEMPTED;
            strand->node.link.next = NULL;
            *next_time.tail = &strand->node.link;
            next_time.tail = &strand->node.link.next;
            continue;
        }
        coax__step(loop, strand);
        const coax__strand *next = (const coax__strand *)ready->head;
        if (next && next->node.u.result == COAX__PREEMPTED) coax__poll(loop);
        else if (__atomic_load_n(&loop->cx.inbox, __ATOMIC_RELAXED)) coax__deliver_wakes(&loop->cx);
    }
    if (next_time.head) *ready = next_time;
}

bool coax_resume(coax_task *task) {
    struct coax__loop *loop = coax__this_loop();
    if (!task->stepper) start_stepping(loop, task);
    struct coax__stepper *stepper = task->stepper;
    if (stepper->running || coax_done(task)) return coax_done(task);

    /* The caller may itself be a task, even one whose parents are waiting to bounce back. */
    coax__context *cx = &loop->cx;
    coax__strand *strand = cx->strand;
    coax_scope *scope = cx->scope;
    uintptr_t stack_limit = cx->stack_limit;
    coax__link *bounced = loop->bounced;
    loop->bounced = NULL;
    cx->stack_limit = coax__stack_pointer() - COAX__STACK_BUDGET;

    stepper->running = true;
    coax__poll(loop);
    run_until_all_wait(loop, &stepper->ready);
    stepper->running = false;

    loop->bounced = bounced;
    cx->stack_limit = stack_limit;
    cx->scope = scope;
    cx->strand = strand;
    return coax_done(task);
}

bool coax_done(const coax_task *task) { return task->stepper && !task->stepper->root.children; }

int coax_discard(coax_task *task) {
    if (!task) return 0;
    if (task->stepper) {
        struct coax__loop *loop = coax__this_loop();
        coax_cancel(&task->stepper->root);
        if (!coax_resume(task)) return -EBUSY;
        coax__give(&loop->cx, task->stepper, sizeof *task->stepper, sizeof(coax__word));
        loop->hand_stepped--;
    }
    coax__free_task(task);
    return 0;
}
