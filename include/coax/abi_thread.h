/* co_offload and co_parallel as translated code sees them. Part of abi.h. */
#ifndef COAX_ABI_THREAD_H
#define COAX_ABI_THREAD_H

/* At the top of a co_offload: gives a frame to fill in, then sends it off and starts a suspension.
 */
void *coax__offload_frame(coax__context *cx, const coax__site *site);
void coax__offload(coax__context *cx, void *frame);

/* At its end. The task goes on from this frame, with the pool thread's errno for a result. */
void *coax__homecoming_frame(coax__context *cx, const coax__site *site);
void coax__set_errno(int value);

#endif
