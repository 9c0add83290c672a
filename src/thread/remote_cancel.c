/* The state goes from UNOPENED to OPEN to CLOSED, unless a cause replaces one of the first two. Who
 * replaces OPEN sends the message, and the closer waits for that, which keeps its loop alive. */
#include "thread/remote_cancel.h"

#include "runtime/scope.h"

enum { UNOPENED, OPEN, CLOSED };

/* These pair with each other. They bring `loop` to the canceller, and its writes to the scope. */
static bool advance(struct coax__remote_cancel *cancel, int from, int to) {
    coax__note_release(&cancel->state);
    bool has_advanced = atomic_compare_exchange_strong_explicit(
        &cancel->state, &from, to, memory_order_acq_rel, memory_order_acquire);
    coax__note_acquire(&cancel->state);
    return has_advanced;
}

void coax__cancel_remotely(struct coax__remote_cancel *cancel, int cause) {
    if (!advance(cancel, UNOPENED, cause) && advance(cancel, OPEN, cause))
        coax__send(cancel->loop, &cancel->message);
}

static void carry_out(struct coax__message *message) {
    struct coax__remote_cancel *cancel = (struct coax__remote_cancel *)message;
    /* Relaxed: the inbox or a failed advance has brought the cause. */
    coax__cancel_scope(cancel->scope, atomic_load_explicit(&cancel->state, memory_order_relaxed));
    cancel->scope = NULL;
    coax_wake_one(&cancel->closer, 0);
}

void coax__open_remote_cancel(struct coax__remote_cancel *cancel, coax_scope *scope) {
    cancel->message.deliver = carry_out;
    cancel->loop = coax__thread_loop;
    cancel->scope = scope;
    if (!advance(cancel, UNOPENED, OPEN)) carry_out(&cancel->message);
}

co_async void coax__close_remote_cancel(struct coax__remote_cancel *cancel) {
    if (advance(cancel, OPEN, CLOSED) || !cancel->scope) return;
    co_shield { co_await coax_wait(&cancel->closer, NULL); }
}
