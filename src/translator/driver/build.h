/* One C file from source to product, and whose messages the user sees on the way.
 *
 * If every stage is silent, that is all. Otherwise the authority is a compile of the original in
 * the editor view: it has true columns and macro notes, and knows nothing of generated code. */
#ifndef COAX_DRIVER_BUILD_H
#define COAX_DRIVER_BUILD_H

#include "command.h"

/* Leaves a file without keywords as it is, for the compiler. Any other input becomes ARGUMENT_DONE,
 * or the object to link in its place. Returns an exit status. */
int build_input(struct command *command, struct argument *input);

#endif
