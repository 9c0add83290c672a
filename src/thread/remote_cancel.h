/* Lets any thread cancel a scope of another's, even before that has been entered. */
#ifndef COAX_THREAD_REMOTE_CANCEL_H
#define COAX_THREAD_REMOTE_CANCEL_H

#include "runtime/inbox.h"

#include <coax/await.h>

#include <stdatomic.h>

/* Starts zeroed, and serves one scope. */
struct coax__remote_cancel {
    struct coax__message message;
    atomic_int state; /* a stage, or the cause */
    struct coax__loop *loop;
    coax_scope *scope; /* NULL once it has been cancelled */
    coax_waitlist closer;
};

/* From any thread. Only the first call counts. */
void coax__cancel_remotely(struct coax__remote_cancel *cancel, int cause);

/* On the scope's thread. The scope must not be left between the two. */
void coax__open_remote_cancel(struct coax__remote_cancel *cancel, coax_scope *scope);
co_async void coax__close_remote_cancel(struct coax__remote_cancel *cancel);

#endif
