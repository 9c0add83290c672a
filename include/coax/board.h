/* What firmware supplies in place of an operating system; docs/firmware.md has an example. The
 * program defines each of these, and the linker names any that is needed and missing. */
#ifndef COAX_BOARD_H
#define COAX_BOARD_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The exception: coax_add_arena, in CMake, defines these. They are for coax_use_arena. */
extern char coax_arena[];
extern const size_t coax_arena_size;

/* Reads a counter that goes up at a steady rate, from any value, and wraps from UINT32_MAX to 0.
 * It is called with interrupts masked. */
uint32_t coax_board_ticks(void);

/* The counter's period: const uint64_t coax_board_tick = COAX_HERTZ(32768); */
extern const uint64_t coax_board_tick;
#define COAX_HERTZ(rate) ((UINT64_C(1000000000) << 32) / (rate))

/* Nothing is ready to run: sleeps until an interrupt is pending, and at most `ns`, which is
 * positive and no more than half of the counter's range. It may return sooner. It is called with
 * interrupts masked and must leave them so; WFI wakes all the same, and the handler runs after the
 * return. */
void coax_board_idle(int64_t ns);

/* Takes a line for the log, without its end, such as about an error that no task took. The format
 * uses only %s, %d and %u. It must not call coax or wait for an interrupt. */
__attribute__((__format__(__printf__, 1, 2))) void coax_board_log(const char *format, ...);

/* The program cannot go on, and the reason has been logged. */
__attribute__((__noreturn__)) void coax_board_halt(void);

#ifdef __cplusplus
}
#endif

#endif
