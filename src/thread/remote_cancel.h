/* Lets any thread cancel work that another runs, before, while or after it does. The canceller and
 * the work share a remote_cancel, and the work's thread listens to it on behalf of a scope. */
#ifndef COAX_THREAD_REMOTE_CANCEL_H
#define COAX_THREAD_REMOTE_CANCEL_H

#include "runtime/inbox.h"

struct coax__cancel_listener {
    struct coax__message message;
    struct coax__remote_cancel *cancel;
    struct coax__loop *loop;
    coax_scope *scope; /* NULL once it has been cancelled */
};

/* Starts zeroed, and has one listener at a time. Both members are atomic. */
struct coax__remote_cancel {
    struct coax__cancel_listener *listener;
    int cause; /* 0 until it is cancelled; may be read */
};

/* From any thread. Only the first call counts. */
void coax__cancel_remotely(struct coax__remote_cancel *cancel, int cause);

/* On the scope's thread. The scope must not be left between the two. The second may deliver the
 * loop's messages. */
void coax__listen_for_cancel(struct coax__cancel_listener *listener,
                             struct coax__remote_cancel *cancel, coax_scope *scope);
void coax__stop_listening_for_cancel(struct coax__cancel_listener *listener);

#endif
