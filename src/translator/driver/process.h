/* Running the user's compiler. */
#ifndef COAX_DRIVER_PROCESS_H
#define COAX_DRIVER_PROCESS_H

#include "command.h"

#include <sys/types.h>

struct outcome {
    int status;
    struct file_text messages; /* its standard error */
};

/* Returns the exit status. */
int process_run(const struct command *command, const struct words *arguments);

struct process {
    pid_t id;
    const char *name, *errors_path;
};

/* Holds back standard error. Standard output goes to a scratch file, if one is named. Two may run
 * at once. */
struct process process_begin(const struct command *command, const struct words *arguments,
                             const char *stdout_path);
struct outcome process_end(struct process process);

/* Prints the messages and returns the status. */
int process_show(struct outcome outcome);

#endif
