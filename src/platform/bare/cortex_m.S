/* All that bare metal needs of the processor. system.h declares these. */
    .syntax unified
    .thumb
    .text

    .global coax__mask_interrupts
    .thumb_func
coax__mask_interrupts:
    mrs r0, primask
    cpsid i
    bx lr

    .global coax__restore_interrupts
    .thumb_func
coax__restore_interrupts:
    msr primask, r0
    bx lr
