#include "outputs.h"

#include "process.h"
#include "scratch.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COVERAGE_NOTES "--coverage -coverage -ftest-coverage"
#define COVERAGE_COUNTS "--coverage -coverage -fprofile-arcs"

const char *outputs_stem(const struct argument *input) {
    return path_without_extension(path_base(input->path));
}

const char *outputs_product(const struct command *command, const struct argument *input) {
    if (command->goal == GOAL_LINK)
        return scratch_path(
            driver_format("%s-%td.o", outputs_stem(input), input - command->arguments));
    if (command->goal == GOAL_SYNTAX) return NULL;
    if (command->output) return command->output;
    return driver_format("./%s.%c", outputs_stem(input), command->goal == GOAL_OBJECT ? 'o' : 's');
}

void outputs_name_dependencies(const struct command *command, struct words *words) {
    if (!command->output) return;
    bool by_driver = command_last(command, "-MD -MMD");
    if (by_driver && !command_last(command, "-MF*"))
        WORDS_ADD(words, "-MF", driver_format("%s.d", path_without_extension(command->output)));
    /* gcc hands -Wp options on unread, but clang takes these for its own -MD. */
    bool names_target =
        by_driver || (command->uses_clang && command_last(command, "-Wp,-MD,* -Wp,-MMD,*"));
    if (names_target && !command_last(command, "-MT* -MQ*"))
        WORDS_ADD(words, "-MQ", command->output);
}

/* `gcc a.c -o d/prog` writes d/prog-a.gcno, but `gcc a.c -o d/a` writes d/a.gcno. */
static const char *gcc_side_prefix(const struct command *command, const struct argument *input) {
    const char *program = command->output ? command->output : "a.out";
    if (strcmp(path_base(program), "a.out") == 0) program = path_without_extension(program);
    if (command->input_count == 1 && strcmp(path_base(program), outputs_stem(input)) == 0)
        return driver_format("%.*s", (int)(path_base(program) - program), program);
    return driver_format("%s-", program);
}

const char *outputs_saved_text(const struct command *command, const struct argument *input) {
    if (input->kind != ARGUMENT_SOURCE || !command_last(command, "-save-temps* --save-temps*"))
        return NULL;
    const char *stem = outputs_stem(input);
    if (command->uses_clang) return driver_format("%s.i", stem);
    if (command->goal == GOAL_LINK)
        return driver_format("%s%s.i", gcc_side_prefix(command, input), stem);
    bool follows_output = command->output && file_is_regular(command->output);
    return driver_format("%s.i", follows_output ? path_without_extension(command->output) : stem);
}

static void name_gcc_side_files(const struct command *command, const struct argument *input,
                                struct words *words) {
    if (!command_last(command, COVERAGE_NOTES " -fprofile-* -fbranch-probabilities -gsplit-dwarf "
                                              "-save-temps* -fstack-usage -fcallgraph-info* "
                                              "-fdump-* -fsave-optimization-record"))
        return;
    if (!command_last(command, "-dumpdir"))
        WORDS_ADD(words, "-dumpdir", gcc_side_prefix(command, input));
    if (!command_last(command, "-dumpbase"))
        WORDS_ADD(words, "-dumpbase", driver_format("%s.c", outputs_stem(input)), "-dumpbase-ext",
                  ".c");
}

/* From version 17, `clang a.c -o d/prog` writes d/prog-a.gcno instead of a.gcno. */
static const char *clang_side_stem(const struct command *command, const struct argument *input) {
    struct words question = {0};
    words_add(&question, "-dumpversion");
    const char *answer = scratch_path("version");
    process_end(process_begin(command, &question, answer));
    if (strtol(file_read(answer).bytes, NULL, 10) < 17) return outputs_stem(input);
    return driver_format("%s-%s", command->output ? command->output : "a", outputs_stem(input));
}

static const char *absolute(const char *path) {
    if (path[0] == '/') return path;
    char directory[PATH_MAX];
    if (!getcwd(directory, sizeof directory)) driver_fail("working directory: %s", strerror(errno));
    return driver_format("%s/%s", directory, path);
}

static void name_clang_side_files(const struct command *command, const struct argument *input,
                                  struct words *words) {
    if (!command_last(command, COVERAGE_NOTES " " COVERAGE_COUNTS " -gsplit-dwarf")) return;
    const char *stem = clang_side_stem(command, input);
    if (command_last(command, COVERAGE_NOTES))
        WORDS_ADD(words, "-Xclang", driver_format("-coverage-notes-file=%s.gcno", stem));
    if (command_last(command, COVERAGE_COUNTS))
        WORDS_ADD(words, "-Xclang", driver_format("-coverage-data-file=%s.gcda", absolute(stem)));
    if (command_last(command, "-gsplit-dwarf")) {
        const char *path = driver_format("%s.dwo", stem);
        WORDS_ADD(words, "-Xclang", "-split-dwarf-file", "-Xclang", path);
        WORDS_ADD(words, "-Xclang", "-split-dwarf-output", "-Xclang", path);
    }
}

void outputs_name_side_files(const struct command *command, const struct argument *input,
                             struct words *words) {
    if (command->goal != GOAL_LINK) return;
    if (command->uses_clang) name_clang_side_files(command, input, words);
    else name_gcc_side_files(command, input, words);
}
