#include "debug/tasks.h"
#include "runtime/hooks.h"

#include <coax/clock.h>
#include <coax/debug.h>

struct count {
    struct coax__visitor visitor;
    size_t tasks;
};

static bool count_children(struct coax__visitor *visitor, const coax_scope *scope) {
    bool is_workers = !scope->parent && !scope->started;
    if (!is_workers) ((struct count *)visitor)->tasks += scope->children;
    return true;
}

coax_counters coax_read_counters(void) {
    struct coax__loop *loop = coax__this_loop();
    struct count count = {{.scope = count_children}, 0};
    coax__visit_tasks(loop, &count.visitor);
    if (loop->cx.scope) coax__note_lag(loop, coax_now() - loop->looked_at);
    coax_counters counters = {.tasks = count.tasks,
                              .pool_bytes = loop->pool.span_count * COAX__SPAN_SIZE,
                              .lag_ns = loop->lag};
    loop->lag = 0;
    for (const coax__link *link = loop->ready.head; link; link = link->next)
        counters.queue_length++;
    return counters;
}
