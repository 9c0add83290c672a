/* coax's headers and library. A build tree and an installation both have bin/, include/ and lib/
 * side by side, so they are found from where coaxcc itself is. */
#ifndef COAX_DRIVER_INSTALLATION_H
#define COAX_DRIVER_INSTALLATION_H

#include "command.h"

void installation_add_headers(struct words *words);

/* Whether the argument is -lcoax-NAME for a client of this installation, which
 * installation_add_runtime links in its stead. */
bool installation_has_client(const struct argument *argument);

/* Adds nothing to a program that does not use coax. */
void installation_add_runtime(const struct command *command, struct words *words);

#endif
