/* What the runtime needs of a system. Its files supply all of it, but for what its header's
 * constants rule out. */
#ifndef COAX_PLATFORM_H
#define COAX_PLATFORM_H

#include <coax/abi.h>

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef COAX__BARE_METAL
#include "platform/bare/system.h"
#else
#include "platform/hosted.h"
#endif

/* Clock. The platform also supplies coax_now. */

/* A time no earlier than coax_now() or the true time, and at most 0.1 ms or one tick of the clock
 * later. It may cost less than that call. */
int64_t coax__now_or_later(void);

/* Memory */

enum { COAX__SPAN_SIZE = 64 * 1024 };

void *coax__system_allocate(size_t size, size_t alignment);
void coax__system_release(void *block);

/* COAX__SPAN_SIZE bytes at that alignment, or NULL. Unmapping returns them to the system. */
void *coax__map_span(void);
void coax__unmap_span(void *span);

/* Whether ASan or Valgrind is watching, which a pool would blind. */
bool coax__memory_is_watched(void);

/* Threads */

/* Has coax__end_loop called when this thread ends. If it calls exit instead, later exit handlers
 * may still use the loop, so only coax__close_driver is called. */
void coax__watch_thread_exit(void);
void coax__end_loop(struct coax__loop *loop);
void coax__close_driver(struct coax__loop *loop);
/* Is called in the child of a fork, for the thread that forked. */
void coax__renew_loop(struct coax__loop *loop);

/* In the body of a loop that waits for another thread. */
static inline void coax__relax(void) {
#if defined(__x86_64__) || defined(__i386__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* Guards the little that threads share. Never taken on a hot path. */
void coax__lock_shared(void);
void coax__unlock_shared(void);

/* A doorbell wakes a sleeping loop. */
int coax__doorbell_open(struct coax__doorbell *doorbell);
void coax__doorbell_close(struct coax__doorbell *doorbell);
void coax__doorbell_ring(struct coax__doorbell *doorbell); /* from any thread or handler */
void coax__doorbell_clear(struct coax__doorbell *doorbell);
void coax__doorbell_wait(struct coax__doorbell *doorbell, int64_t deadline);

/* The platform also supplies coax_strerror. */

#endif
