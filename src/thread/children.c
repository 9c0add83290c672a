/* Calling children of co_parallel from outside the block that spawned them. */
#include "runtime/spawn.h"
#include "thread/migrant.h"

/* The spawning function leaves as if it had suspended, with a cursor that no suspension has. */
void coax__finish_resumed_child(coax__context *cx, coax__word value) {
    cx->delivered = value;
    cx->cursor = (char *)cx;
}

/* Neither this nor the spawning function leaves a frame if the child suspends. */
static co_async coax__word coax__enter_child(coax__child *child) {
    child->site->site.resume(coax__cx, (char *)child, 0);
    if (coax__cx->cursor == (char *)coax__cx) coax__cx->cursor = NULL;
    return coax__cx->delivered;
}

static co_async void coax__call_child(coax__child *child) {
    coax__word value = co_await coax__enter_child(child);
    coax__deliver_result(coax__cx, child->site->ending, child->place, value);
}

static co_async void coax__run_children(struct coax__migrant *migrant, char *first, size_t count) {
    coax__child *child = (coax__child *)(void *)first;
    if (count > 1) {
        coax__note_release(&coax__cx->top); /* for the push */
        co_parallel {
            co_spawn coax__run_children(migrant, first + count / 2 * child->site->site.frame_size,
                                        count - count / 2);
            co_await coax__run_children(migrant, first, count / 2);
        }
    } else if (child->site->ending->fails_fast) {
        /* This scope takes the failure in place of the block's, which may be on another thread. */
        co_scope {
            co_await coax__call_child(child);
            if (coax__cx->scope->failure) coax__fail_migrant(migrant, coax__cx->scope->failure);
        }
    } else {
        co_await coax__call_child(child);
    }
}

co_async void coax__run_migrant(struct coax__migrant *migrant) {
    co_await coax__run_children(migrant, (char *)migrant + offsetof(struct coax__migrant, child),
                                migrant->size / migrant->child.site->site.frame_size);
}
