/* Signals as things to await. While a set is open its signals are caught, whichever thread they
 * reach, and each open set that names a signal gets it.
 * Threads:   a set belongs to the loop that made it.
 * Ownership: a set is its opener's, until coax_signals_close. */
#ifndef COAX_SIGNALS_H
#define COAX_SIGNALS_H

#include <coax/keywords.h>

typedef struct coax_signals coax_signals;

/* Starts catching the signals in `numbers`.
 * Returns: 0; -EINVAL for one that cannot be caught; or another error. On failure *out is NULL. */
int coax_signals_open(coax_signals **out, const int *numbers, size_t count);

/* Takes a signal that has come since the set was opened, waiting if none has. Repeats of one that
 * has not been taken yet count once.
 * Returns: its number, or an error.
 * Cancel:  safe. */
co_async int coax_signals_wait(coax_signals *signals);

/* Frees the set, and gives each signal that no other set names its earlier action back. Tasks that
 * wait on it get -EBADF. NULL is allowed. */
void coax_signals_close(coax_signals *signals);

/* Catches one signal for the length of the call. In a loop use a set, which leaves no gap.
 * Returns: the number, or an error.
 * Cancel:  safe. */
co_async int coax_wait_signal(int number);

#endif
