/* What the runtime needs of a system. The files here that bear its name supply all of it. */
#ifndef COAX_PLATFORM_H
#define COAX_PLATFORM_H

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Native stack that awaits may use before they bounce through the scheduler. */
enum { COAX__STACK_BUDGET = 32 * 1024 };

/* Clock. The platform also supplies coax_now. */

/* A time no earlier than coax_now() and at most 0.1 ms later, for less than that call costs. */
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

struct coax__loop;
extern _Thread_local struct coax__loop *coax__thread_loop;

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

/* Precede a release and follow an acquire, for a program built with TSan whose coax was not. */
extern void coax__tsan_release(void *address) __asm__("__tsan_release") __attribute__((weak));
extern void coax__tsan_acquire(void *address) __asm__("__tsan_acquire") __attribute__((weak));

static inline void coax__note_release(void *address) {
#ifndef __SANITIZE_THREAD__ /* where it would hide a wrong memory order */
    if (coax__tsan_release) coax__tsan_release(address);
#endif
    (void)address;
}

static inline void coax__note_acquire(void *address) {
#ifndef __SANITIZE_THREAD__
    if (coax__tsan_acquire) coax__tsan_acquire(address);
#endif
    (void)address;
}

/* Guards the little that threads share. Never taken on a hot path. */
void coax__lock_shared(void);
void coax__unlock_shared(void);

/* Wakes a sleeping loop. A back end watches the descriptor and calls coax__doorbell_clear. */
struct coax__doorbell {
    int descriptor;
};

int coax__doorbell_open(struct coax__doorbell *doorbell);
void coax__doorbell_close(struct coax__doorbell *doorbell);
void coax__doorbell_ring(struct coax__doorbell *doorbell); /* from any thread or handler */
void coax__doorbell_clear(struct coax__doorbell *doorbell);
void coax__doorbell_wait(struct coax__doorbell *doorbell, int64_t deadline);

/* Reports. The platform also supplies coax_strerror. */

/* Writes one line where the program's errors go. */
__attribute__((format(printf, 1, 2))) void coax__log(const char *format, ...);
_Noreturn void coax__abort(void);

#endif
