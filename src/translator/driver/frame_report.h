/* --report-frames and -Wasync-frame-larger-than. */
#ifndef COAX_DRIVER_FRAME_REPORT_H
#define COAX_DRIVER_FRAME_REPORT_H

#include "measure.h"

bool is_frame_option(const struct argument *argument);

/* Measures the file if either option is given, and warns. Returns an exit status. */
int check_frames(struct source source);

/* Prints to standard output. NULL is allowed. */
void report_frames(const struct facts *facts);

/* The PROGRAM of `coaxcc --report-frames PROGRAM`, or NULL for any other command. */
const char *program_to_report(const struct command *command);

/* Reports on the frames and the arena of a linked bare-metal program. Returns an exit status. */
int report_program(const char *path);

#endif
