#include "process.h"

#include "interrupt.h"
#include "scratch.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

/* Linux always allows 128 KiB for arguments and environment together. */
enum { ARGUMENT_BYTES_MAX = 64 * 1024 };

static bool is_too_long(const struct words *arguments) {
    size_t size = 0;
    for (size_t i = 0; i < arguments->count; i++) size += strlen(arguments->items[i]) + 1;
    return size > ARGUMENT_BYTES_MAX;
}

/* Two compilers may be running. */
static const char *path_of_its_own(const char *purpose) {
    static unsigned count;
    return scratch_path(driver_format("%s-%u", purpose, count++));
}

static const char *write_response_file(const struct words *arguments) {
    const char *path = path_of_its_own("arguments");
    FILE *file = scratch_create(path);
    for (size_t i = 0; i < arguments->count; i++) {
        fputc('"', file);
        for (const char *c = arguments->items[i]; *c; c++) {
            if (*c == '"' || *c == '\\') fputc('\\', file);
            fputc(*c, file);
        }
        fputs("\"\n", file);
    }
    file_close(file, path);
    return path;
}

static void replace_child(struct leftovers *leftovers, pid_t old, pid_t new) {
    size_t i = 0;
    while (i + 1 < CHILDREN_MAX && leftovers->children[i] != old) i++;
    leftovers->children[i] = new;
}

static pid_t start(const struct words *line, const posix_spawn_file_actions_t *redirections) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, interrupt_original_mask());
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    pid_t child = 0;
    struct leftovers *leftovers = interrupt_hold();
    int error = posix_spawnp(&child, line->items[0], redirections, &attributes,
                             (char *const *)line->items, environ);
    if (!error) replace_child(leftovers, 0, child);
    interrupt_release();
    posix_spawnattr_destroy(&attributes);
    if (error)
        driver_fail("cannot run '%s': %s; COAX_CC names the C compiler", line->items[0],
                    strerror(error));
    return child;
}

static int finish(pid_t child, const char *name) {
    /* Reaped only under the lock, so that an interrupt never signals a reused id. */
    siginfo_t ending = {0};
    int failed = waitid(P_PID, (id_t)child, &ending, WEXITED | WNOWAIT);
    replace_child(interrupt_hold(), child, 0);
    waitpid(child, NULL, 0);
    interrupt_release();
    if (failed) driver_fail("cannot wait for '%s'", name);
    if (ending.si_code == CLD_EXITED) return ending.si_status;
    if (ending.si_status == SIGINT || ending.si_status == SIGPIPE) exit(128 + ending.si_status);
    driver_fail("'%s' was stopped by a signal: %s", name, strsignal(ending.si_status));
}

static pid_t launch(const struct command *command, const struct words *arguments, FILE *out,
                    FILE *errors) {
    struct words line = {0};
    words_extend(&line, command->compiler.items, command->compiler.count);
    if (is_too_long(arguments))
        words_add(&line, driver_format("@%s", write_response_file(arguments)));
    else words_extend(&line, arguments->items, arguments->count);

    posix_spawn_file_actions_t redirections;
    posix_spawn_file_actions_init(&redirections);
    if (out) posix_spawn_file_actions_adddup2(&redirections, fileno(out), STDOUT_FILENO);
    if (errors) posix_spawn_file_actions_adddup2(&redirections, fileno(errors), STDERR_FILENO);
    if (command->stdin_copy)
        posix_spawn_file_actions_addopen(&redirections, STDIN_FILENO, command->stdin_copy, O_RDONLY,
                                         0);
    pid_t child = start(&line, &redirections);
    posix_spawn_file_actions_destroy(&redirections);
    return child;
}

int process_run(const struct command *command, const struct words *arguments) {
    return finish(launch(command, arguments, NULL, NULL), command->compiler.items[0]);
}

struct process process_begin(const struct command *command, const struct words *arguments,
                             const char *stdout_path) {
    struct process process = {.name = command->compiler.items[0],
                              .errors_path = path_of_its_own("messages")};
    FILE *errors = scratch_create(process.errors_path);
    FILE *out = stdout_path ? scratch_create(stdout_path) : NULL;
    process.id = launch(command, arguments, out, errors);
    if (out) file_close(out, stdout_path);
    file_close(errors, process.errors_path);
    return process;
}

struct outcome process_end(struct process process) {
    int status = finish(process.id, process.name);
    return (struct outcome){status, file_read(process.errors_path)};
}

int process_show(struct outcome outcome) {
    fwrite(outcome.messages.bytes, 1, outcome.messages.size, stderr);
    return outcome.status;
}
