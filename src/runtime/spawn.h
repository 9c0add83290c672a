#ifndef COAX_RUNTIME_SPAWN_H
#define COAX_RUNTIME_SPAWN_H

#include <coax/abi.h>

/* Makes a ready child of the scope from a lazy task's frame. */
coax__strand *coax__start_child(coax__context *cx, coax_scope *scope, const char *frame,
                                size_t frame_size, const coax__ending *ending, void *result);

static inline void coax__count_out_child(coax_scope *scope) {
    scope->strikes = 0;
    if (COAX__UNLIKELY(!--scope->children && scope->joiner)) {
        coax__make_ready(scope->joiner, 0);
        scope->joiner = NULL;
    }
}

/* Stores a finished task's result, or reports an error that nobody takes. */
void coax__deliver_result(coax__context *cx, const coax__ending *ending, void *result,
                          coax__word value);

#endif
