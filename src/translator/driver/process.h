/* Running the user's compiler. */
#ifndef COAX_DRIVER_PROCESS_H
#define COAX_DRIVER_PROCESS_H

#include "command.h"

struct outcome {
    int status;
    struct file_text messages; /* its standard error */
};

/* Returns the exit status. */
int process_run(const struct command *command, const struct words *arguments);

/* Holds back standard error. Standard output goes to a scratch file, if one is named. */
struct outcome process_capture(const struct command *command, const struct words *arguments,
                               const char *stdout_path);

/* Prints the messages and returns the status. */
int process_show(struct outcome outcome);

#endif
