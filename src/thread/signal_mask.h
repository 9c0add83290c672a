/* The signal masks of pool threads and workers, which the program did not start and cannot reach.
 *
 * One that is idle takes no signal, so the program may block one at any time to wait for it. One
 * that works has the mask of the program's thread that last called for one. It cannot just keep all
 * blocked, since whatever it starts with system or popen would inherit that. */
#ifndef COAX_THREAD_SIGNAL_MASK_H
#define COAX_THREAD_SIGNAL_MASK_H

/* Comes before waking or starting such a thread. */
void coax__offer_signal_mask(void);

/* On such a thread: when it has got work, and when it has none left. */
void coax__adopt_signal_mask(void);
void coax__block_signals(void);

#endif
