/* Setting the board up, and the hooks for logging and halting. */
#include "board.h"

#include <coax/board.h>

enum {
    UART_ENABLE_ALL = 15, /* both directions, and their interrupts */
    LOG_LINE_MAX = 120,
};

void board_start(void) {
    clock_start();
    UART->baud_divider = BOARD_HERTZ / 115200;
    UART->control = UART_ENABLE_ALL;
}

static void log_character(char character) {
    UART->data = (unsigned char)character;
    while (UART->state & UART_TRANSMIT) continue;
}

void coax_board_log(const char *format, ...) {
    char line[LOG_LINE_MAX];
    va_list arguments;
    va_start(arguments, format);
    size_t length = format_text(line, sizeof line, format, arguments);
    va_end(arguments);
    /* A task may be half way through a write. */
    uint32_t was_enabled = ENABLE_INTERRUPTS & UART_TRANSMIT_INTERRUPT;
    DISABLE_INTERRUPTS = was_enabled;
    while (UART->state & UART_TRANSMIT) continue;
    for (size_t i = 0; i < length; i++) log_character(line[i]);
    log_character('\n');
    ENABLE_INTERRUPTS = was_enabled;
}

void coax_board_halt(void) { board_exit(1); }
