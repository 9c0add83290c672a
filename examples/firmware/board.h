/* The parts of the MPS2 AN385 that this firmware uses. */
#ifndef FIRMWARE_BOARD_H
#define FIRMWARE_BOARD_H

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

enum { BOARD_HERTZ = 25000000 };

struct uart {
    uint32_t data, state, control, interrupts, baud_divider;
};
enum { UART_TRANSMIT = 1, UART_RECEIVE = 2 }; /* in state, where they mean full, and interrupts */
#define UART ((volatile struct uart *)0x40004000)

/* Counts down. */
struct timer {
    uint32_t control, value, reload, interrupts;
};
#define CLOCK ((volatile struct timer *)0x40000000)
#define ALARM ((volatile struct timer *)0x40001000)

#define LEDS (*(volatile uint32_t *)0x40028000)

enum {
    UART_RECEIVE_INTERRUPT = 1 << 0,
    UART_TRANSMIT_INTERRUPT = 1 << 1,
    ALARM_INTERRUPT = 1 << 9
};
#define ENABLE_INTERRUPTS (*(volatile uint32_t *)0xe000e100)
#define DISABLE_INTERRUPTS (*(volatile uint32_t *)0xe000e180)
#define RAISE_INTERRUPTS (*(volatile uint32_t *)0xe000e200)

void board_start(void);
void clock_start(void);

/* From startup.S. The last ends the emulator with that status. */
void reset_handler(void);
void board_wait_for_interrupt(void);
_Noreturn void board_exit(int status);

/* From libc.c. Knows %s, %d and %u, and returns the length of what fitted, with no terminator. */
size_t format_text(char *text, size_t size, const char *format, va_list arguments);

#endif
