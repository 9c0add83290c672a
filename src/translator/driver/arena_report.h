/* The end of --report-frames for bare metal: how large the arena must be. */
#ifndef COAX_DRIVER_ARENA_REPORT_H
#define COAX_DRIVER_ARENA_REPORT_H

#include "measure.h"

/* Prints nothing unless the facts include those of the bare-metal library. */
void report_arena(const struct facts *facts);

#endif
