/* The operand is a constant only to the optimiser, so this file cannot be measured. */
#include "application.h"

static inline __attribute__((always_inline)) void note(int value) {
    __asm__ volatile("@ %0" : : "i"(value));
}

co_async int application(void) {
    note(1);
    return 0;
}
