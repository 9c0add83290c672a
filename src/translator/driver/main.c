/* coaxcc, a drop-in for cc. Each C file that includes coax.h is built on its own; then the compiler
 * gets what is left of the user's command. */
#include "build.h"
#include "frame_report.h"
#include "installation.h"
#include "interrupt.h"
#include "process.h"
#include "scratch.h"
#include "system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The translator recurses as deeply as the source nests, up to its limit. */
enum { TRANSLATOR_STACK_SIZE = 64 * 1024 * 1024 };

enum { SELF_CALLS_MAX = 3 };

static const char usage[] =
    "Usage: coaxcc [options] file...\n"
    "Compiles C that uses <coax.h>, and links coax's runtime. Takes every option of cc, and:\n"
    "\n"
    "  --emit-c           Print the translated C, or write it to the file named by -o.\n"
    "  --report-frames    Also print what each async function's frame holds, and its size.\n"
    "                     With only a linked bare-metal program: that, and its arena's size.\n"
    "  -Wasync-frame-larger-than=BYTES\n"
    "                     Warn of an async function that holds more while it is suspended.\n"
    "  --launch COMPILER  As the first option: use this compiler. For build systems that\n"
    "                     put a launcher before the compiler's command line.\n"
    "  --help             Print this text.\n"
    "  --version          Print the versions of the compiler and of coaxcc.\n"
    "\n"
    "The environment variable COAX_CC names the compiler, gcc or clang. The default is cc.\n";

static bool is_program(const char *path) {
    return file_is_regular(path) ||
           file_is_regular(driver_format("%s%s", path, system_program_suffix));
}

/* Takes --launch and its operand off the arguments. */
static struct words choose_compiler(struct words *arguments) {
    struct words compiler = {0};
    if (arguments->count > 0 && strcmp(arguments->items[0], "--launch") == 0) {
        if (arguments->count < 2) driver_fail("missing argument to '--launch'");
        words_add(&compiler, arguments->items[1]);
        arguments->items += 2;
        arguments->count -= 2;
        return compiler;
    }
    const char *named = getenv("COAX_CC");
    if (named && is_program(named)) words_add(&compiler, driver_format("%s", named));
    else if (named) words_split(&compiler, named);
    if (!compiler.count) words_add(&compiler, "cc");
    /* It may name coaxcc itself, which then goes on to cc. */
    system_set_variable("COAX_CC", NULL);
    return compiler;
}

/* If the compiler turns out to be coaxcc again, the inner one only passes the command on. */
static void step_aside_if_nested(const struct words *compiler, const struct words *arguments) {
    const char *marks = getenv("COAX__NESTED");
    if (marks && strlen(marks) >= SELF_CALLS_MAX)
        driver_fail("'%s' is coaxcc itself; set COAX_CC to gcc or clang", compiler->items[0]);
    system_set_variable("COAX__NESTED", driver_format("%s+", marks ? marks : ""));
    if (!marks) return;
    struct words line = *compiler;
    words_extend(&line, arguments->items, arguments->count);
    int error = system_hand_over(&line);
    driver_fail("cannot run '%s': %s", line.items[0], strerror(error));
}

/* A source is read several times, so one that comes down a pipe is kept in a file. Returns whether
 * the input can be read at all. */
static bool make_rereadable(struct command *command, struct argument *input) {
    bool is_stdin = strcmp(input->path, "-") == 0;
    struct stat status;
    if (!is_stdin && stat(input->path, &status) != 0) return false;
    if (!is_stdin && !S_ISFIFO(status.st_mode)) return !S_ISDIR(status.st_mode);
    if (command->stdin_copy) driver_fail("only one source can come from a pipe");
    FILE *from = is_stdin ? stdin : fopen(input->path, "rb");
    if (!from) return false;
    command->stdin_copy = scratch_path("stdin");
    FILE *to = scratch_create(command->stdin_copy);
    file_copy(from, to);
    file_close(to, command->stdin_copy);
    if (!is_stdin) file_close(from, input->path);
    input->path = "-";
    input->language = input->kind == ARGUMENT_SOURCE ? "c" : "cpp-output";
    return true;
}

static size_t count_inputs(const struct command *command, enum argument_kind kind) {
    size_t count = 0;
    for (size_t i = 0; i < command->argument_count; i++)
        count += command->arguments[i].kind == kind;
    return count;
}

static bool is_c(const struct argument *argument) {
    return argument->kind == ARGUMENT_SOURCE || argument->kind == ARGUMENT_PREPROCESSED;
}

static size_t count_c_inputs(const struct command *command) {
    return count_inputs(command, ARGUMENT_SOURCE) + count_inputs(command, ARGUMENT_PREPROCESSED);
}

static void refuse_impossible_output(const struct command *command) {
    if (!command->output) return;
    if (command->goal != GOAL_LINK && command->goal != GOAL_SYNTAX && count_c_inputs(command) > 1)
        driver_fail("cannot specify '-o' with '-c', '-S' or '--emit-c' and several files");
    if (!file_is_regular(command->output)) return;
    for (size_t i = 0; i < command->argument_count; i++) {
        const struct argument *argument = &command->arguments[i];
        if (is_c(argument) && system_is_same_file(argument->path, command->output))
            driver_fail("input file '%s' is the same as the output file", argument->path);
    }
}

static int build_inputs(struct command *command) {
    refuse_impossible_output(command);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < command->argument_count; i++) {
        struct argument *argument = &command->arguments[i];
        if (!is_c(argument)) continue;
        if (make_rereadable(command, argument)) status |= build_input(command, argument);
        else if (command->goal == GOAL_EMIT_C) driver_fail("cannot read '%s'", argument->path);
    }
    return status;
}

static struct words remaining_arguments(const struct command *command) {
    struct words words = {0};
    const char *language = "none";
    for (size_t i = 0; i < command->argument_count; i++) {
        const struct argument *argument = &command->arguments[i];
        if (installation_has_client(argument) || is_frame_option(argument)) continue;
        words_extend(&words, argument->words, argument->word_count);
        if (argument->kind == ARGUMENT_OPTION || argument->kind == ARGUMENT_DONE) continue;
        if (strcmp(argument->language, language) != 0) WORDS_ADD(&words, "-x", argument->language);
        language = argument->language;
        words_add(&words, argument->path);
    }
    return words;
}

static size_t count_headers(const struct command *command) {
    return count_inputs(command, ARGUMENT_HEADER);
}

/* Without an input, the command is a question such as -dumpversion. A header is precompiled. */
static bool links(const struct command *command) {
    return command->goal == GOAL_LINK && command->input_count > count_headers(command);
}

static int run_remaining(const struct command *command, bool has_built_sources) {
    struct words words = remaining_arguments(command);
    bool lists = command->goal == GOAL_PREPROCESS;
    /* Not every header of coax's brings the keywords with it. */
    if (lists || count_inputs(command, ARGUMENT_SOURCE) || count_headers(command))
        installation_add_headers(&words);
    if (lists) words_add(&words, "-DCOAX__TRANSLATE");
    if (has_built_sources && command->uses_clang) words_add(&words, "-Qunused-arguments");
    if (links(command)) installation_add_runtime(command, &words);
    return process_run(command, &words);
}

static int drive(void *data) {
    struct command *command = data;
    if (command->goal == GOAL_HELP) return fputs(usage, stdout) < 0;
    const char *program = program_to_report(command);
    if (program) return report_program(program);
    size_t c_inputs = count_c_inputs(command);
    if (command->goal == GOAL_EMIT_C && !c_inputs) driver_fail("--emit-c needs a C file");

    int status = command->goal <= GOAL_EMIT_C ? build_inputs(command) : EXIT_SUCCESS;
    if (!status && command_last(command, "--report-frames")) report_frames(command->facts);
    if (command->goal == GOAL_EMIT_C || (status && command->goal == GOAL_LINK)) return status;
    if (c_inputs && count_inputs(command, ARGUMENT_DONE) == command->input_count) return status;
    status |= run_remaining(command, count_c_inputs(command) < c_inputs);
    /* Last, because build systems take the first version they see for the compiler's. */
    if (command->goal == GOAL_VERSION) puts("coaxcc " COAX_VERSION);
    return status;
}

int main(int argc, char **argv) {
    struct words arguments = {.items = (const char **)argv + 1, .count = (size_t)argc - 1};
    struct command command = {.compiler = choose_compiler(&arguments)};
    step_aside_if_nested(&command.compiler, &arguments);
    command_parse(&command, arguments.items, arguments.count);
    interrupt_supervise(drive, &command, TRANSLATOR_STACK_SIZE);
}
