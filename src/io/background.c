#include "io/background.h"

#include "runtime/scheduler.h"
#include "runtime/scope.h"
#include "runtime/waiting.h"

void coax__init_background(struct coax__background *background) {
    coax__init_queue(&background->ready);
    coax__init_scope(&background->scope, COAX__PLAIN_SCOPE, &background->ready);
    coax__add_root(coax__thread_loop, &background->scope);
}

/* Takes the tasks from *from on off the queue, and runs them. The caller may be a task itself. */
static void run_from(struct coax__background *background, coax__link **from) {
    coax__queue *ready = &background->ready;
    struct coax__loop *loop = coax__thread_loop;
    struct coax__interrupted outer = coax__enter_queue(loop, ready);

    coax__queue taken = {*from, ready->tail, ready->loop};
    *from = NULL;
    ready->tail = from;
    for (coax__strand *next; (next = coax__dequeue(&taken));) {
        loop->cx.fuel = COAX__FUEL;
        coax__step(loop, next);
    }

    if (background->scope.children) background->has_run = true;
    coax__leave_queue(loop, &outer);
}

void coax__start_in_background(struct coax__background *background, coax_task *task) {
    coax__link **end = background->ready.tail;
    coax_start(&background->scope, task);
    run_from(background, end);
}

void coax__run_background(struct coax__background *background) {
    run_from(background, &background->ready.head);
}
