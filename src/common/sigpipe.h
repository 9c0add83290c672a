/* Only send has a flag against SIGPIPE. For other calls the signal is blocked, and taken if it
 * came, which leaves the program's own handling of it alone. */
#ifndef COAX_COMMON_SIGPIPE_H
#define COAX_COMMON_SIGPIPE_H

#include <signal.h>
#include <stdbool.h>
#include <time.h>

struct coax__sigpipe_guard {
    sigset_t sigpipe, earlier_mask;
};

static inline void coax__block_sigpipe(struct coax__sigpipe_guard *guard) {
    sigemptyset(&guard->sigpipe);
    sigaddset(&guard->sigpipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &guard->sigpipe, &guard->earlier_mask);
}

static inline void coax__restore_sigpipe(const struct coax__sigpipe_guard *guard,
                                         bool may_have_come) {
    if (sigismember(&guard->earlier_mask, SIGPIPE)) return;
    if (may_have_come) sigtimedwait(&guard->sigpipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &guard->earlier_mask, NULL);
}

#endif
