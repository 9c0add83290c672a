/* What tests and tools need of the clock. Virtual time belongs to the calling thread. */
#ifndef COAX_PLATFORM_CLOCK_H
#define COAX_PLATFORM_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* The system's clock, whatever coax_now says. */
int64_t coax__real_now(void);

void coax__set_virtual_time(bool is_on);
bool coax__is_virtual_time(void);

/* A task takes a turn. */
void coax__tick_virtual_clock(void);

/* Never backwards. */
void coax__move_clock_to(int64_t when);

#endif
