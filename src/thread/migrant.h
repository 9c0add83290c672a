/* A child of co_parallel that has left its deque without being called: stolen, or evicted and still
 * on offer. Its home is the loop that spawned it, and its host the one that stole it. */
#ifndef COAX_THREAD_MIGRANT_H
#define COAX_THREAD_MIGRANT_H

#include "runtime/inbox.h"
#include "runtime/waiting.h"

struct coax__migrant {
    coax__link on_offer; /* under the lock of its home's deque; next is NULL unless it is */
    int references;      /* atomic: the block's, the host's, and a cancellation's on its way */
    struct coax__loop *home, *host;
    struct coax__message arrived, cancelled, ended;
    int cause;       /* comes with `cancelled` */
    int64_t failure; /* comes with `ended` */

    /* The host's */
    coax_scope *guest_scope; /* NULL once the child has ended */

    /* The home's */
    coax_scope *group;   /* NULL until the block has found the child gone */
    coax__strand tether; /* no task, but waits in the scope as one would, to be cancelled */
    struct coax__foreign_wait wait;
    bool has_ended;

    _Alignas(coax__word) coax__child child; /* a copy; its arguments follow */
};

/* Names the tree of tasks that the scope is in, on whichever threads they run. */
static inline const void *coax__origin_of(const coax_scope *scope) {
    return scope->origin ? scope->origin : scope->queue;
}

/* With a reference for the block and one for a host. Any thread may make one. */
struct coax__migrant *coax__new_migrant(struct coax__loop *home, const coax__child *child);
void coax__release_migrant(struct coax__migrant *migrant, int references);

/* On the thief's thread: makes the child a ready task there. */
void coax__host_migrant(struct coax__loop *host, struct coax__migrant *migrant);

/* At home: counts the child in its block's group until it has ended. */
void coax__await_migrant(struct coax__migrant *migrant, coax_scope *group);

#endif
