/* Running tasks on the program's own libuv loop. Link with -lcoax-libuv.
 *
 * They run inside uv_run, and keep it from returning until they have ended. Its callbacks may use
 * every plain function of coax, and tasks may call libuv.
 *
 * Threads: the loop's. Use by another, or in the child of a fork, aborts with a message. */
#ifndef COAX_LIBUV_H
#define COAX_LIBUV_H

#include <coax.h>

COAX__BEGIN_DECLARATIONS

struct uv_loop_s;
typedef struct coax_uv coax_uv;

/* Returns:   as coax_host_open, since the loop is the thread's host.
 * Ownership: the caller's, until coax_uv_close. */
int coax_uv_open(coax_uv **out, struct uv_loop_s *loop);

/* The scope to start tasks in, with coax_start. It lasts until coax_uv_close has been called and
 * its last task has ended. */
coax_scope *coax_uv_scope(coax_uv *uv);

/* Cancels the scope. Like uv_close it returns at once, and uv_run does the rest: when that returns,
 * the tasks have ended, `uv` is freed, and coax has no handle left on the loop. It may be called
 * from a callback or a task. NULL is allowed.
 *
 * If the program has closed coax's handles itself, by uv_walk, no task runs until this call. It
 * then waits for them as coax_host_close does, and the handles' memory stays allocated. */
void coax_uv_close(coax_uv *uv);

COAX__END_DECLARATIONS

#endif
