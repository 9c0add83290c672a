/* Bare metal: one thread and its interrupt handlers, and no memory but the program's arena.
 * hosted.h explains the names. */
#ifndef COAX_PLATFORM_BARE_SYSTEM_H
#define COAX_PLATFORM_BARE_SYSTEM_H

#include <coax/board.h>

#include <stdbool.h>
#include <stdint.h>

enum {
    COAX__HAS_THREADS = false,
    COAX__HAS_IO = false,
    COAX__HAS_DIAGNOSTICS = false,
    COAX__CAN_DEBUG = false,
    COAX__STACK_BUDGET = 512,
    COAX__DIGIT_BITS = 2,
};

typedef uint8_t coax__slot_bits;
#define coax__lowest_slot __builtin_ctz

struct coax__loop;
extern struct coax__loop *coax__thread_loop;

struct coax__doorbell {
    volatile bool has_rung;
};

static inline void coax__note_release(void *address) { (void)address; }
static inline void coax__note_acquire(void *address) { (void)address; }

#define coax__log coax_board_log
#define coax__abort coax_board_halt

/* These nest: the first returns what to give the second. */
uint32_t coax__mask_interrupts(void);
void coax__restore_interrupts(uint32_t mask);

#endif
