/* What src/thread needs of a system besides POSIX threads. It also supplies coax_usable_cores. */
#ifndef COAX_PLATFORM_THREADS_H
#define COAX_PLATFORM_THREADS_H

#include "platform/platform.h"

/* Starts a thread that nobody joins. Returns 0 or an error. */
int coax__start_thread(void *(*run)(void *data), void *data, const char *name);

/* Whether that started the thread with this number of the kernel's. Only src/debug asks. */
bool coax__is_own_thread(int number);

/* The cores that the groups listed in the file `membership`, mounted at `root`, allow; or LONG_MAX.
 */
long coax__cores_by_control_group(const char *membership, const char *root);

/* A remote fence acts as a full memory fence on every thread of the process, at some point during
 * the call. It lets the other side of a protocol do without. Returns whether it was made. */
bool coax__remote_fence(void);
void coax__enable_remote_fence(void); /* once, before any */

/* Address space that takes memory only where it is touched, or NULL. */
void *coax__reserve(size_t size);
void coax__unreserve(void *start, size_t size);

#endif
