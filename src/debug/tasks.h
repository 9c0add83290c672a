/* Finding a loop's tasks, from its scopes and queues alone. */
#ifndef COAX_DEBUG_TASKS_H
#define COAX_DEBUG_TASKS_H

#include "debug/chain.h"
#include "runtime/loop.h"

enum coax__state { COAX__RUNNING, COAX__READY, COAX__JOINING, COAX__WAITING };

/* Each function may be NULL, and returns whether to go on. */
struct coax__visitor {
    bool (*scope)(struct coax__visitor *self, const coax_scope *scope);
    bool (*task)(struct coax__visitor *self, const coax__strand *task, enum coax__state state);
};

/* Visits every scope, and every task that is not running. Returns whether it got to the end. */
bool coax__visit_tasks(const struct coax__loop *loop, struct coax__visitor *visitor);

#endif
