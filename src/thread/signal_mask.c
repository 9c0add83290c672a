#define _GNU_SOURCE
#include "thread/signal_mask.h"

#include "platform/platform.h"

#include <signal.h>

#ifdef _WIN32

void coax__offer_signal_mask(void) {}
void coax__adopt_signal_mask(void) {}
void coax__block_signals(void) {}

#else

static sigset_t offered; /* under the shared lock */
static _Thread_local bool is_adopter;

void coax__offer_signal_mask(void) {
    if (is_adopter) return;
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    coax__lock_shared();
    offered = mask;
    coax__unlock_shared();
}

void coax__adopt_signal_mask(void) {
    is_adopter = true;
    coax__lock_shared();
    sigset_t mask = offered;
    coax__unlock_shared();
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

/* A fault is the thread's own, and SIGURG is how src/debug asks a thread to report. */
void coax__block_signals(void) {
    static const int spared[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGURG};
    is_adopter = true;
    sigset_t mask;
    sigfillset(&mask);
    for (size_t i = 0; i < sizeof spared / sizeof *spared; i++) sigdelset(&mask, spared[i]);
    pthread_sigmask(SIG_BLOCK, &mask, NULL);
}

#endif
