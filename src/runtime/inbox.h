/* How anything reaches a loop from outside it: other threads, and signal or interrupt handlers. */
#ifndef COAX_RUNTIME_INBOX_H
#define COAX_RUNTIME_INBOX_H

#include "runtime/loop.h"

struct coax__message {
    struct coax__message *next;
    /* Runs on the loop's thread, between tasks or inside coax_cancelled or coax_await. So it may
     * make tasks ready and cancel scopes, but must not run one. */
    void (*deliver)(struct coax__message *message);
};

/* Takes no lock. Messages arrive in order, and the sender must not touch this one again. */
void coax__send(struct coax__loop *loop, struct coax__message *message);

void coax__deliver_all(struct coax__loop *loop);

static inline bool coax__has_messages(const struct coax__loop *loop) {
    return __atomic_load_n(&loop->cx.inbox, __ATOMIC_RELAXED);
}

static inline void coax__deliver_messages(struct coax__loop *loop) {
    if (coax__has_messages(loop)) coax__deliver_all(loop);
}

/* Sleeps in the loop's driver, if it has one, until a message or the deadline comes. */
void coax__wait_for_message(struct coax__loop *loop, int64_t deadline);

#endif
