/* Loops that steal when they have nothing to do, and how they are woken for it. */
#ifndef COAX_THREAD_WORKERS_H
#define COAX_THREAD_WORKERS_H

#include "thread/deque.h"

/* The loop's deque, made at the first call. From then on the loop steals when it is idle. */
struct coax__deque *coax__deque_of(struct coax__loop *loop);

/* There may be work that nobody knows of. */
void coax__call_thieves(void);

#endif
