/* What the driver needs of a system, besides interrupt.h. A folder here supplies both for each. */
#ifndef COAX_DRIVER_SYSTEM_H
#define COAX_DRIVER_SYSTEM_H

#include "support.h"

#include <sys/types.h>

/* Arguments that take more go in a response file. */
extern const size_t system_argument_bytes_max;

/* What is NULL is inherited. */
struct redirections {
    const char *in_path;
    FILE *out, *errors;
};

/* Looks for the first word on the path, and starts it. Returns 0 or an errno value. */
int system_start(pid_t *child, const struct words *line, struct redirections redirections);

/* Waits for the child and returns its exit status. Ends coaxcc if it has none. */
int system_finish(pid_t child, const char *name);

/* Leaves the rest of the run to that command. Returns only on failure, with an errno value. */
int system_hand_over(const struct words *line);

/* NULL removes the variable. */
void system_set_variable(const char *name, const char *value);

/* The characters after which a file's own name begins. */
extern const char system_separators[];

/* What a program's file may have after the name that runs it. */
extern const char system_program_suffix[];

/* The real path of coaxcc, with forward slashes. NULL and errno on failure, as for the next two. */
char *system_own_path(void);

/* Makes a private directory among the temporary files, for the compiler's own too. */
const char *system_make_temporary_directory(void);

/* Opens a file for writing, which children do not inherit. */
FILE *system_create_file(const char *path);

bool system_is_same_file(const char *path, const char *other);

#endif
