/* Leaving nothing behind, however the run ends. The work runs on a second thread while the first
 * waits for a signal, so cleaning up needs no signal-safe code. */
#ifndef COAX_DRIVER_INTERRUPT_H
#define COAX_DRIVER_INTERRUPT_H

#include <signal.h>
#include <sys/types.h>

enum { CHILDREN_MAX = 2 };

struct leftovers {
    pid_t children[CHILDREN_MAX]; /* 0 where there is none */
    const char *directory;
    const char *unfinished_output;
};

/* No interrupt is handled between these two calls: create a thing and record it in one step. */
struct leftovers *interrupt_hold(void);
void interrupt_release(void);

/* The signal mask that coaxcc was started with. */
const sigset_t *interrupt_original_mask(void);

/* Exits with the result of work(data), which gets a stack of that size. */
_Noreturn void interrupt_supervise(int (*work)(void *data), void *data, size_t stack_size);

#endif
