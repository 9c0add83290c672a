/* A child of co_parallel cannot know its thread, so a scope that it is handed may be another's. */
#ifndef COAX_RUNTIME_REMOTE_H
#define COAX_RUNTIME_REMOTE_H

#include "runtime/loop.h"

/* A scope's queue and a queue's loop never change, so any thread may read them. */
static inline bool coax__is_remote(const coax_scope *scope) {
    return COAX__HAS_THREADS && COAX__UNLIKELY(scope->queue->loop != coax__thread_loop);
}

/* Each sends the request to the scope's loop, which takes it in before the scope is left. */
void coax__send_cancel(coax_scope *scope);
void coax__send_deadline(coax_scope *scope, int64_t when);

_Noreturn void coax__refuse_remote_start(void);

#endif
