/* --report-frames and -Wasync-frame-larger-than. */
#ifndef COAX_DRIVER_FRAME_REPORT_H
#define COAX_DRIVER_FRAME_REPORT_H

#include "measure.h"

bool is_frame_option(const struct argument *argument);

/* Measures the file if either option is given, and warns. Returns an exit status. */
int check_frames(struct source source);

/* Prints to standard output. NULL is allowed. */
void report_frames(const struct facts *facts);

#endif
