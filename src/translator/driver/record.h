/* A bare-metal object carries its own facts, in a section that is not loaded. So a linked program
 * tells of just the files that went into it, each with the options that it was compiled with. */
#ifndef COAX_DRIVER_RECORD_H
#define COAX_DRIVER_RECORD_H

#include "measure.h"

/* Adds the record to the translated text, if that is to become an object for bare metal. */
void record_facts(const struct source *source);

struct facts read_records(const char *program_path);

#endif
