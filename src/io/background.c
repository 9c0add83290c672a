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
    coax__context *cx = &loop->cx;
    coax__strand *strand = cx->strand;
    coax_scope *scope = cx->scope;
    coax__queue *queue = cx->queue;
    uintptr_t stack_limit = cx->stack_limit;
    int fuel = cx->fuel;
    coax__link *bounced = loop->bounced, **bounce_tail = loop->bounce_tail;
    loop->bounced = NULL;
    loop->bounce_tail = &loop->bounced;
    cx->queue = ready;
    cx->stack_limit = coax__stack_pointer() - COAX__STACK_BUDGET;

    coax__queue taken = {*from, ready->tail, ready->loop};
    *from = NULL;
    ready->tail = from;
    for (coax__strand *next; (next = coax__dequeue(&taken));) {
        cx->fuel = COAX__FUEL;
        coax__step(loop, next);
    }

    if (background->scope.children) background->has_run = true;
    loop->bounced = bounced;
    loop->bounce_tail = bounce_tail;
    cx->fuel = fuel;
    cx->stack_limit = stack_limit;
    cx->queue = queue;
    cx->scope = scope;
    cx->strand = strand;
}

void coax__start_in_background(struct coax__background *background, coax_task *task) {
    coax__link **end = background->ready.tail;
    coax_start(&background->scope, task);
    run_from(background, end);
}

void coax__run_background(struct coax__background *background) {
    run_from(background, &background->ready.head);
}
