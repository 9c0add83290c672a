#include "stages.h"

#include "installation.h"
#include "outputs.h"
#include "scratch.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool wants_color(const struct command *command) {
    const char *on = "-fdiagnostics-color -fdiagnostics-color=always -fcolor-diagnostics";
    const char *off = "-fno-diagnostics-color -fdiagnostics-color=never -fno-color-diagnostics "
                      "-fdiagnostics-plain-output";
    if (command_enables(command, on, off)) return true;
    const char *terminal = getenv("TERM");
    return !command_last(command, off) && isatty(STDERR_FILENO) && terminal &&
           strcmp(terminal, "dumb") != 0;
}

static struct words options_for(const struct command *command, enum stage stage) {
    struct words words = {0};
    if (wants_color(command)) words_add(&words, "-fdiagnostics-color=always");
    command_add_options(command, stage, &words);
    return words;
}

static const char *goal_option(const struct command *command) {
    if (command->goal == GOAL_ASSEMBLY) return "-S";
    return command->goal == GOAL_SYNTAX ? "-fsyntax-only" : "-c";
}

/* Read from the first linemarkers, which saves a run of the compiler. gcc writes <command-line>. */
static bool is_from_clang(struct file_text text) {
    const char *marker = strstr(text.bytes, " \"<command");
    return marker && marker[strlen(" \"<command")] == ' ';
}

static struct outcome run_preprocessor(struct source *source) {
    struct words words = options_for(source->command, STAGE_PREPROCESS);
    outputs_name_dependencies(source->command, &words);
    installation_add_headers(&words);
    /* gcc ignores a -Wno- option that it does not know. */
    WORDS_ADD(&words, "-Wno-unused-command-line-argument", "-DCOAX__TRANSLATE", "-E", "-x", "c",
              source->input->path);
    const char *path = scratch_path("preprocessed");
    struct outcome outcome = process_end(process_begin(source->command, &words, path));
    source->preprocessed = file_read(path);
    return outcome;
}

struct outcome stage_preprocess(struct source *source) {
    struct command *command = source->command;
    const char *path = source->input->path;
    if (source->input->kind == ARGUMENT_PREPROCESSED) {
        source->preprocessed = file_read(strcmp(path, "-") == 0 ? command->stdin_copy : path);
        command->uses_clang |= is_from_clang(source->preprocessed);
        return (struct outcome){0, {"", 0}};
    }
    struct outcome outcome = run_preprocessor(source);
    if (command->uses_clang || !is_from_clang(source->preprocessed)) return outcome;
    command->uses_clang = true;
    /* Only now is it known which target these options name. */
    return command_last(command, "-Wp,-M*") ? run_preprocessor(source) : outcome;
}

static bool wants_debugger(const struct command *command) {
    return command_enables(command, "-g -g2 -g3 -ggdb -ggdb2 -ggdb3 -gdwarf*",
                           "-g0 -g1 -ggdb0 -ggdb1 -gline-tables-only -gmlt");
}

static bool optimizes(const struct command *command) {
    return command_last(command, "-O*") != command_last(command, "-O0 -Og");
}

struct outcome stage_translate(struct source *source, bool states_facts) {
    const struct command *command = source->command;
    const char *path = source->input->path;
    struct translate_options options = {
        .for_debugger = wants_debugger(command) && command->goal != GOAL_EMIT_C,
        .keeps_locals = wants_debugger(command) && !optimizes(command),
        .one_copy = states_facts || command_last(command, "--coverage -coverage -ftest-coverage") ||
                    command_enables(command, "-Og", "-O -O1 -O2 -O3 -Ofast"),
        .states_facts = states_facts,
        .name = strcmp(path, "-") == 0 ? "<stdin>" : path,
        .stdin_path = command->stdin_copy,
        .for_reading = command->goal == GOAL_EMIT_C && !states_facts,
        .color = wants_color(command),
        .no_warnings = command_last(command, "-w"),
        .warnings_are_errors = command_enables(command, "-Werror", "-Wno-error"),
    };
    /* Compilers name some of what they write after their input. */
    source->translated_path = scratch_path(
        driver_format("%s%s.i", outputs_stem(source->input), states_facts ? "-facts" : ""));
    const char *messages_path = scratch_path("messages");
    FILE *out = scratch_create(source->translated_path);
    FILE *messages = scratch_create(messages_path);
    enum translate_result result =
        translate(source->preprocessed.bytes, source->preprocessed.size, &options, out, messages);
    file_close(out, source->translated_path);
    file_close(messages, messages_path);
    return (struct outcome){(int)result, file_read(messages_path)};
}

static struct words options_for_translated(const struct command *command, enum stage stage) {
    struct words words = options_for(command, stage);
    /* clang preprocesses the text again, and from version 15 finds linemarkers pedantic. Lowering
     * adds braces. */
    if (command->uses_clang)
        WORDS_ADD(&words, "-Xclang", "-undef", "-Qunused-arguments", "-Wno-unknown-warning-option",
                  "-Wno-gnu-line-marker", "-fbracket-depth=4096");
    return words;
}

struct outcome stage_measure(const struct source *source, const char *assembly_path) {
    struct words words = options_for_translated(source->command, STAGE_DIAGNOSE);
    WORDS_ADD(&words, "-O0", "-g0", "-w", "-fno-lto", "-S", source->translated_path, "-o",
              assembly_path);
    return process_end(process_begin(source->command, &words, NULL));
}

struct outcome stage_compile(const struct source *source, const char *extra_option) {
    const struct command *command = source->command;
    struct words words = options_for_translated(command, STAGE_COMPILE);
    outputs_name_side_files(command, source->input, &words);
    /* Crash traces read the line table. It does not change the code. Version 5 as clang 14 writes
     * it upsets Valgrind, and its own assembler. */
    if (!command_last(command, "-g -g0 -g1 -g2 -g3 -ggdb* -gdwarf* -gline-* -gmlt -gsplit-dwarf*"))
        WORDS_ADD(&words, "-gdwarf-4", "-g1", "-gno-column-info");
    if (extra_option) words_add(&words, extra_option);
    WORDS_ADD(&words, goal_option(command), source->translated_path);
    if (source->product) WORDS_ADD(&words, "-o", source->product);
    return process_end(process_begin(command, &words, NULL));
}

struct process stage_diagnose(const struct source *source, const struct words *extra_options) {
    const struct command *command = source->command;
    struct words words = options_for(command, STAGE_DIAGNOSE);
    installation_add_headers(&words);
    if (command->uses_clang) words_add(&words, "-Qunused-arguments");
    words_extend(&words, extra_options->items, extra_options->count);
    /* Real code, for the optimiser's warnings. Side files follow it into the scratch directory. */
    WORDS_ADD(&words, "-DCOAX__DIAGNOSE", command->goal == GOAL_SYNTAX ? "-fsyntax-only" : "-S",
              "-x", "c", source->input->path, "-o", scratch_path("editor-view"));
    return process_begin(command, &words, NULL);
}
