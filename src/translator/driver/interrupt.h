/* Leaving nothing behind, however the run ends. The work runs on a thread of its own, and
 * another cleans up, which therefore needs no signal-safe code. */
#ifndef COAX_DRIVER_INTERRUPT_H
#define COAX_DRIVER_INTERRUPT_H

#include <stddef.h>
#include <sys/types.h>

enum { CHILDREN_MAX = 2 };

struct leftovers {
    pid_t children[CHILDREN_MAX]; /* 0 where there is none */
    const char *directory;
    const char *unfinished_output;
};

static inline void leftovers_replace_child(struct leftovers *leftovers, pid_t old, pid_t new) {
    size_t i = 0;
    while (i + 1 < CHILDREN_MAX && leftovers->children[i] != old) i++;
    leftovers->children[i] = new;
}

/* No interrupt is handled between these two calls: create a thing and record it in one step. */
struct leftovers *interrupt_hold(void);
void interrupt_release(void);

/* Exits with the result of work(data), which gets a stack of that size. */
_Noreturn void interrupt_supervise(int (*work)(void *data), void *data, size_t stack_size);

#endif
