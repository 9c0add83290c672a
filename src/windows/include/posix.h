/* What the shared code uses of POSIX and mingw-w64 lacks. The Windows build puts this before every
 * source of coax, and this folder's other headers in place of their namesakes in src. */
#ifndef COAX_WINDOWS_POSIX_H
#define COAX_WINDOWS_POSIX_H

#define WIN32_LEAN_AND_MEAN
#undef _WIN32_WINNT
#define _WIN32_WINNT 0x0A00

#include <pthread.h>
#include <stddef.h>

#define PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP PTHREAD_MUTEX_INITIALIZER

#undef pthread_atfork
#define pthread_atfork(before, in_parent, in_child) ((void)(in_child))

/* Only for the clock of coax_now. */
#define pthread_cond_clockwait(condition, mutex, clock, until)                                     \
    coax__wait_for_condition(condition, mutex, until)
int coax__wait_for_condition(pthread_cond_t *condition, pthread_mutex_t *mutex,
                             const struct timespec *until);

#define memmem coax__memmem
void *coax__memmem(const void *bytes, size_t size, const void *wanted, size_t wanted_size);

#endif
