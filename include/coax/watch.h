/* Waiting for a descriptor that someone else reads and writes, such as a library's socket.
 * Readiness is a level, as with poll: a descriptor that is left unread is ready again. An error or
 * a hang-up makes it ready for everything. It is a hint, so the descriptor should be non-blocking.
 * Threads: a watch belongs to the loop that made it. */
#ifndef COAX_WATCH_H
#define COAX_WATCH_H

#include <coax/keywords.h>

enum { COAX_READABLE = 1, COAX_WRITABLE = 2 };

/* Waits until any descriptor is ready for one of `events`. If it is closed meanwhile, its file
 * stays open until the wait ends.
 * Returns: which of `events` are ready, or an error.
 * Cancel:  safe. */
co_async int coax_wait_descriptor(int descriptor, int events);

/* A cheaper way to wait for the same descriptor many times. */
typedef struct coax_watch coax_watch;

/* Returns:   0, or an error, with *out set to NULL.
 * Ownership: the descriptor remains the caller's. It must stay open until the watch is closed, and
 *            must not have another watch or be a stream's. */
int coax_watch_open(coax_watch **out, int descriptor);

/* As coax_wait_descriptor. Several tasks may wait at once. */
co_async int coax_watch_wait(coax_watch *watch, int events);

/* Frees the watch. Tasks that wait on it get -EBADF. NULL is allowed. */
void coax_watch_close(coax_watch *watch);

#endif
