/* The clock, made from the board's counter, and sleeping until an interrupt. */
#include "platform/platform.h"

#include <coax/board.h>
#include <coax/clock.h>

/* The tick is in units of 2^-32 ns, so that a rate which does not divide a second does not drift.
 */
enum { FRACTION_BITS = 32 };

/* Adds up the differences between readings, which a wrap does not disturb. */
int64_t coax_now(void) {
    static struct {
        int64_t ns;
        uint32_t fraction, ticks;
    } clock;
    uint32_t mask = coax__mask_interrupts();
    uint32_t elapsed = coax_board_ticks() - clock.ticks;
    uint64_t fractions = (uint64_t)elapsed * (uint32_t)coax_board_tick + clock.fraction;
    clock.ticks += elapsed;
    clock.fraction = (uint32_t)fractions;
    int64_t now = clock.ns +=
        (int64_t)(elapsed * (coax_board_tick >> FRACTION_BITS) + (fractions >> FRACTION_BITS));
    coax__restore_interrupts(mask);
    return now;
}

/* The counter may be just about to move. */
int64_t coax__now_or_later(void) {
    return coax_now() + (int64_t)(coax_board_tick >> FRACTION_BITS);
}

void coax__doorbell_ring(struct coax__doorbell *doorbell) { doorbell->has_rung = true; }

/* The doorbell is read with interrupts masked, so a handler either has rung it by then, or is still
 * pending when the board comes to sleep, which it then does not. */
void coax__doorbell_wait(struct coax__doorbell *doorbell, int64_t deadline) {
    int64_t half_range = (int64_t)(coax_board_tick / 2); /* 2^31 ticks, in ns */
    uint32_t mask = coax__mask_interrupts();
    int64_t left = deadline - coax_now();
    if (left > 0 && !doorbell->has_rung) coax_board_idle(left < half_range ? left : half_range);
    doorbell->has_rung = false;
    coax__restore_interrupts(mask);
}
