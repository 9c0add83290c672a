/* The clock and idle hooks. */
#include "board.h"

#include <coax/board.h>

enum { TIMER_ENABLE = 1, TIMER_INTERRUPT_ENABLE = 8, NS_PER_TICK = 1000000000 / BOARD_HERTZ };

void clock_start(void) {
    /* Starting 20 ms short of the wrap brings out at once what would take three minutes. */
    CLOCK->reload = UINT32_MAX;
    CLOCK->value = BOARD_HERTZ / 50;
    CLOCK->control = TIMER_ENABLE;
    ENABLE_INTERRUPTS = ALARM_INTERRUPT;
}

const uint64_t coax_board_tick = COAX_HERTZ(BOARD_HERTZ);

uint32_t coax_board_ticks(void) { return ~CLOCK->value; }

/* There is no periodic tick: an alarm is set for each sleep. */
void coax_board_idle(int64_t ns) {
    ALARM->reload = (ns < UINT32_MAX ? (uint32_t)ns : UINT32_MAX) / NS_PER_TICK + 1;
    ALARM->control = TIMER_ENABLE | TIMER_INTERRUPT_ENABLE;
    board_wait_for_interrupt();
    ALARM->control = 0;
}

void alarm_handler(void) { ALARM->interrupts = 1; }
