#include "process.h"

#include "interrupt.h"
#include "scratch.h"
#include "system.h"

#include <string.h>

static bool is_too_long(const struct words *arguments) {
    size_t size = 0;
    for (size_t i = 0; i < arguments->count; i++) size += strlen(arguments->items[i]) + 1;
    return size > system_argument_bytes_max;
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

static pid_t launch(const struct command *command, const struct words *arguments, FILE *out,
                    FILE *errors) {
    struct words line = {0};
    words_extend(&line, command->compiler.items, command->compiler.count);
    if (is_too_long(arguments))
        words_add(&line, driver_format("@%s", write_response_file(arguments)));
    else words_extend(&line, arguments->items, arguments->count);

    pid_t child = 0;
    struct redirections redirections = {command->stdin_copy, out, errors};
    struct leftovers *leftovers = interrupt_hold();
    int error = system_start(&child, &line, redirections);
    if (!error) leftovers_replace_child(leftovers, 0, child);
    interrupt_release();
    if (error)
        driver_fail("cannot run '%s': %s; COAX_CC names the C compiler", line.items[0],
                    strerror(error));
    return child;
}

int process_run(const struct command *command, const struct words *arguments) {
    return system_finish(launch(command, arguments, NULL, NULL), command->compiler.items[0]);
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
    int status = system_finish(process.id, process.name);
    return (struct outcome){status, file_read(process.errors_path)};
}

int process_show(struct outcome outcome) {
    fwrite(outcome.messages.bytes, 1, outcome.messages.size, stderr);
    return outcome.status;
}
