/* Temporary files, all in one private directory that goes when coaxcc ends. */
#ifndef COAX_DRIVER_SCRATCH_H
#define COAX_DRIVER_SCRATCH_H

#include <stdio.h>

const char *scratch_path(const char *name);

/* Opens a path from scratch_path for writing. */
FILE *scratch_create(const char *path);

/* Has the user's file removed if coaxcc ends before this is called again. NULL is allowed. */
void scratch_guard_output(const char *path);

#endif
