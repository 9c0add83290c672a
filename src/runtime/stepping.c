/* Tasks that the program steps by hand. Each has a root scope with a run queue of its own, which
 * every scope inside inherits, so no loop ever sees its tasks. */
#include "runtime/inbox.h"
#include "runtime/scheduler.h"
#include "runtime/scope.h"
#include "runtime/task.h"
#include "runtime/waiting.h"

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
    coax__add_root(loop, &stepper->root);
    stepper->running = false;
    coax__launch_task(&stepper->root, task);
    task->stepper = stepper;
    loop->hand_stepped++;
}

static void run_until_all_wait(struct coax__loop *loop, coax__queue *ready) {
    coax__queue next_time;
    coax__init_queue(&next_time);
    for (coax__strand *strand; (strand = coax__dequeue(ready));) {
        coax__word result = strand->node.u.result;
        bool ignores_cancellation = (result & COAX__AFTER_NEWS) && strand->scope->status;
        if ((result & COAX__BY_CHOICE) || ignores_cancellation) {
            coax__enqueue(&next_time, strand, COAX__GAVE_UP_TURN);
        } else if (result & COAX__AFTER_NEWS) {
            coax__poll(loop);
            coax__enqueue(ready, strand, COAX__GAVE_UP_TURN);
        } else {
            coax__step(loop, strand);
            coax__deliver_messages(loop);
        }
    }
    if (next_time.head) *ready = next_time;
}

bool coax_resume(coax_task *task) {
    struct coax__loop *loop = coax__this_loop();
    if (!task->stepper) start_stepping(loop, task);
    struct coax__stepper *stepper = task->stepper;
    if (stepper->running || coax_done(task)) return coax_done(task);

    struct coax__interrupted outer = coax__enter_queue(loop, &stepper->ready);
    stepper->running = true;
    coax__nudge_host(loop);
    coax__poll(loop);
    run_until_all_wait(loop, &stepper->ready);
    if (loop->driver) loop->driver->wait(loop->driver, 0); /* sends what the tasks wrote */
    stepper->running = false;
    coax__leave_queue(loop, &outer);
    return coax_done(task);
}

bool coax_done(const coax_task *task) { return task->stepper && !task->stepper->root.children; }

int coax_discard(coax_task *task) {
    if (!task) return 0;
    if (task->stepper) {
        struct coax__loop *loop = coax__this_loop();
        coax_cancel(&task->stepper->root);
        if (!coax_resume(task)) return -EBUSY;
        coax__remove_root(loop, &task->stepper->root);
        coax__give(&loop->cx, task->stepper, sizeof *task->stepper, sizeof(coax__word));
        loop->hand_stepped--;
    }
    coax__free_task(task);
    return 0;
}
