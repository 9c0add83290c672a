/* The vector table, the way into main, and the instructions that C has no words for. */
    .syntax unified
    .thumb

    .macro function name
    .global \name
    .thumb_func
\name:
    .endm

    .macro handler name
    .weak \name
    .thumb_set \name, unexpected_exception
    .word \name
    .endm

    .section .vectors, "a"
    .word stack_top, reset_handler
    .rept 13
    .word unexpected_exception
    .endr
    handler systick_handler
    handler uart_receive_handler /* interrupt 0 */
    handler uart_transmit_handler
    .rept 7
    .word unexpected_exception
    .endr
    handler alarm_handler /* 9 */

    .text
function reset_handler
    cpsid i
    ldr sp, =stack_top
    ldr r0, =data_start
    ldr r1, =data_image
    ldr r2, =data_end
    subs r2, r0
    bl memcpy
    ldr r0, =bss_start
    movs r1, #0
    ldr r2, =bss_end
    subs r2, r0
    bl memset
    bl board_start
    cpsie i
    bl main
    b board_exit

function unexpected_exception
    movs r0, #2

/* Semihosting's SYS_EXIT_EXTENDED, with ADP_Stopped_ApplicationExit and the status. */
function board_exit
    mov r1, r0
    ldr r0, =0x20026
    push {r0, r1}
    mov r1, sp
    movs r0, #0x20
    bkpt 0xab

function board_wait_for_interrupt
    dsb
    wfi
    bx lr
