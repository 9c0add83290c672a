/* The choices for a platform with an operating system. bare/system.h has the other set. */
#ifndef COAX_PLATFORM_HOSTED_H
#define COAX_PLATFORM_HOSTED_H

#include <stdbool.h>
#include <stdint.h>

enum {
    COAX__HAS_THREADS = true,
    COAX__HAS_IO = true,            /* a loop may have a driver, and sleeps in the kernel */
    COAX__HAS_DIAGNOSTICS = true,   /* traces, and the lists that lead to every task */
    COAX__STACK_BUDGET = 32 * 1024, /* native stack that awaits may use before they bounce */
    COAX__DIGIT_BITS = 6,           /* of a tick, for each level of the timer wheel */
};

/* Whether src/debug has the hooks of runtime/hooks.h for this system. */
#ifdef __linux__
enum { COAX__CAN_DEBUG = true };
#else
enum { COAX__CAN_DEBUG = false };
#endif

/* One for each slot of a level. */
typedef uint64_t coax__slot_bits;
#define coax__lowest_slot __builtin_ctzll

struct coax__loop;
extern _Thread_local struct coax__loop *coax__thread_loop;

/* A back end watches the descriptor and calls coax__doorbell_clear. */
struct coax__doorbell {
    int descriptor;
};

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

const char *coax__errno_text(int number);

/* Writes one line where the program's errors go. */
__attribute__((format(printf, 1, 2))) void coax__log(const char *format, ...);
_Noreturn void coax__abort(void);

#endif
