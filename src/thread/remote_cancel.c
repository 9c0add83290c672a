/* The canceller puts `too_late` in the listener's place for good. If there was a listener it sends
 * that a message, and one that cannot take itself out waits for it, which keeps its loop alive. */
#include "thread/remote_cancel.h"

#include "runtime/scope.h"

#include <sched.h>

static struct coax__cancel_listener too_late;

/* These pair with each other. They bring the listener to the canceller, and the cause and the
 * canceller's earlier writes to the scope. */
static struct coax__cancel_listener *take_listener(struct coax__remote_cancel *cancel) {
    coax__note_release(&cancel->listener);
    struct coax__cancel_listener *listener =
        __atomic_exchange_n(&cancel->listener, &too_late, __ATOMIC_ACQ_REL);
    coax__note_acquire(&cancel->listener);
    return listener;
}

static bool replace_listener(struct coax__remote_cancel *cancel, struct coax__cancel_listener *from,
                             struct coax__cancel_listener *to) {
    coax__note_release(&cancel->listener);
    bool is_replaced = __atomic_compare_exchange_n(&cancel->listener, &from, to, false,
                                                   __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
    coax__note_acquire(&cancel->listener);
    return is_replaced;
}

void coax__cancel_remotely(struct coax__remote_cancel *cancel, int cause) {
    int none = 0;
    if (!__atomic_compare_exchange_n(&cancel->cause, &none, cause, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED))
        return;
    struct coax__cancel_listener *listener = take_listener(cancel);
    if (listener) coax__send(listener->loop, &listener->message);
}

static void carry_out(struct coax__message *message) {
    struct coax__cancel_listener *listener = (struct coax__cancel_listener *)message;
    coax__cancel_scope(listener->scope,
                       __atomic_load_n(&listener->cancel->cause, __ATOMIC_RELAXED));
    listener->scope = NULL;
}

void coax__listen_for_cancel(struct coax__cancel_listener *listener,
                             struct coax__remote_cancel *cancel, coax_scope *scope) {
    *listener =
        (struct coax__cancel_listener){{.deliver = carry_out}, cancel, coax__thread_loop, scope};
    if (!replace_listener(cancel, NULL, listener)) carry_out(&listener->message);
}

void coax__stop_listening_for_cancel(struct coax__cancel_listener *listener) {
    if (replace_listener(listener->cancel, listener, NULL)) return;
    /* The message is at most a few instructions away. */
    for (coax__deliver_messages(listener->loop); listener->scope;
         coax__deliver_messages(listener->loop))
        sched_yield();
}
