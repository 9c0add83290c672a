/* Child processes. They need Linux 5.3, and SIGCHLD must not be ignored.
 * Threads:   a process belongs to the loop that started it.
 * Ownership: a process is its starter's, until coax_process_close. Arguments are not kept. */
#ifndef COAX_PROCESS_H
#define COAX_PROCESS_H

#include <coax/stream.h>

typedef struct coax_process coax_process;

/* What is left NULL is inherited. */
typedef struct coax_process_options {
    /* Where to put a stream that is piped to the child's standard input, or from its output or its
     * errors. The caller closes each. If output and errors are the same, they share one pipe. */
    coax_stream **input, **output, **errors;
    const char *directory;
    const char *const *environment; /* "NAME=value", ..., NULL */
    /* Starts a process group, so that signals and the close reach the child's own children too.
     * The terminal's Ctrl-C then does not, and the child cannot read from the terminal. */
    _Bool own_group;
} coax_process_options;

/* Takes an array of `char *`, such as main's, as well as one of `const char *`. */
typedef union __attribute__((__transparent_union__)) coax_strings {
    const char *const *fixed;
    char *const *changeable;
} coax_strings;

/* Starts argv[0], found on PATH, with no shell, and with no signal blocked or ignored. argv ends
 * with NULL. options may be NULL.
 * Returns: 0, or an error such as -ENOENT, with *out and the streams set to NULL. */
int coax_process_start(coax_process **out, coax_strings argv, const coax_process_options *options);

/* The system's id of it, for logs. Signal it with the next call, not with kill. */
int coax_process_id(const coax_process *process);

/* Sends a signal. It can never reach a later owner of the same id.
 * Returns: 0; -ESRCH if the process has been waited for, and has no group of its own. */
int coax_process_signal(coax_process *process, int number);

/* Waits for the process to end. Read its pipes first or meanwhile: it cannot end while it waits for
 * room in one. Several tasks may wait, and wait again.
 * Returns: its exit status, or 256 plus the signal that ended it; or an error.
 * Cancel:  safe. The process runs on. */
co_async int coax_process_wait(coax_process *process);

/* Frees the process. If it is still running it is sent SIGTERM, and SIGKILL two seconds later, and
 * is waited for. Its own children are left alone, unless it has own_group: then they get SIGTERM
 * too, and SIGKILL once it has ended. Tasks that wait for it get its result. NULL is allowed.
 * Cancel: has no effect on it. */
co_async void coax_process_close(coax_process *process);

#endif
