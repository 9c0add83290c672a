/* coax's headers and library. A build tree and an installation both have bin/, include/ and lib/
 * side by side, so they are found from where coaxcc itself is. */
#ifndef COAX_DRIVER_INSTALLATION_H
#define COAX_DRIVER_INSTALLATION_H

#include "command.h"

void installation_add_headers(struct words *words);

/* Adds nothing to a program that does not use coax. */
void installation_add_runtime(const struct command *command, struct words *words);

#endif
