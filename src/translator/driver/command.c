#include "command.h"

#include <string.h>

enum {
    NO_STAGE = 0,
    SOURCE_STAGES = STAGE_PREPROCESS | STAGE_DIAGNOSE,
    CODE_STAGES = STAGE_COMPILE | STAGE_DIAGNOSE,
    ALL_STAGES = SOURCE_STAGES | CODE_STAGES,
    RESPONSE_DEPTH_MAX = 32,
};

/* The first rule with a matching pattern decides. A word that is exactly the name in a pattern is
 * followed by the rule's number of operands. */
static const struct rule {
    unsigned stages;
    size_t operands;
    const char *patterns;
} rules[] = {
    /* A precompiled header holds the editor view, so its source is read instead. */
    {NO_STAGE, 1, "-include-pch"},
    {NO_STAGE, 0, "-Winvalid-pch"},
    {SOURCE_STAGES, 0, "-undef -nostdinc -Wp,* -finput-charset=* -H"},
    {SOURCE_STAGES, 1,
     "-D* -U* -I* -A* -include* -imacros* -isystem* -iquote* -idirafter* -iprefix* "
     "-iwithprefixbefore* -iwithprefix* -imultilib -Xpreprocessor --include --include=* "
     "--include-directory --include-directory=* --define-macro --define-macro=*"},
    {STAGE_PREPROCESS, 0, "-MD -MMD -MP -MG"},
    {STAGE_PREPROCESS, 1, "-MF* -MT* -MQ*"},
    {NO_STAGE, 0, "--report-frames -Wasync-frame-larger-than=*"},
    /* These would change the form of the preprocessed text. */
    {NO_STAGE, 0, "-P -C -CC -dM -dD -dN -dI -dU -fdirectives-only -fpch-preprocess"},
    /* These write or read files that describe the real code. */
    {STAGE_COMPILE, 0,
     "-save-temps* --save-temps* -fdump-* -fprofile-use* -fprofile-instr-use* "
     "-fbranch-probabilities -fprofile-note=* -ftime-trace*"},
    {STAGE_COMPILE, 1, "-dumpbase -dumpbase-ext -dumpdir -aux-info -MJ*"},
    {CODE_STAGES, 0, "-Wa,*"},
    {CODE_STAGES, 1, "-Xassembler --serialize-diagnostics"},
    /* The linker's. */
    {NO_STAGE, 0, "-Wl,* -shared -static-* -rdynamic -pie -no-pie -s -r -fuse-ld=*"},
    {NO_STAGE, 1, "-l* -L* -T* -Xlinker -u -z -e -rpath -framework"},
    {NO_STAGE, 1, "-o* --output --output=* -x*"},
    {ALL_STAGES, 1,
     "-B* -Xclang -mllvm --param --std --sysroot -isysroot -target -arch -specs -wrapper --config"},
};

static const struct {
    const char *name;
    enum goal goal;
} goals[] = {
    {"-c", GOAL_OBJECT},       {"-S", GOAL_ASSEMBLY},   {"-fsyntax-only", GOAL_SYNTAX},
    {"--emit-c", GOAL_EMIT_C}, {"-E", GOAL_PREPROCESS}, {"-M", GOAL_PREPROCESS},
    {"-MM", GOAL_PREPROCESS},  {"-###", GOAL_DRY_RUN},  {"--version", GOAL_VERSION},
    {"--help", GOAL_HELP},
};

/* Returns the rest of `word` after the name in the first pattern that matches, or NULL. */
static const char *match(const char *word, const char *patterns) {
    while (*patterns) {
        size_t length = strcspn(patterns, "* ");
        if (strncmp(word, patterns, length) == 0 && (patterns[length] == '*' || !word[length]))
            return word + length;
        patterns += length + strspn(patterns + length, "* ");
    }
    return NULL;
}

static void expand_responses(struct words *out, const char *const *words, size_t count, int depth) {
    if (depth > RESPONSE_DEPTH_MAX) driver_fail("response files nest too deeply");
    for (size_t i = 0; i < count; i++) {
        if (words[i][0] == '@' && file_is_regular(words[i] + 1)) {
            struct words inner = {0};
            words_split(&inner, file_read(words[i] + 1).bytes);
            expand_responses(out, inner.items, inner.count, depth + 1);
        } else {
            words_add(out, words[i]);
        }
    }
}

static struct argument apply_rules(const char *const *words) {
    struct argument option = {.words = words, .word_count = 1, .stages = ALL_STAGES};
    for (const struct rule *rule = rules; rule < rules + DRIVER_COUNT(rules); rule++) {
        const char *rest = match(words[0], rule->patterns);
        if (!rest) continue;
        option.stages = rule->stages;
        if (!*rest) option.word_count += rule->operands;
        break;
    }
    return option;
}

static struct argument parse_option(const char *const *words, size_t available) {
    struct argument option = apply_rules(words);
    if (match(words[0], "-Wp,-M*")) option.stages = STAGE_PREPROCESS;
    /* CMake spells precompiled headers so: -Xclang -include -Xclang FILE. */
    if (available > 1 && match(words[0], "-Xclang") && match(words[1], "-include -include-pch")) {
        option.stages = apply_rules(words + 1).stages;
        option.word_count = 4;
    }
    if (option.word_count > available) driver_fail("missing argument to '%s'", words[0]);
    return option;
}

static const char *operand_of(const struct argument *option, const char *patterns) {
    const char *rest = match(option->words[0], patterns);
    return rest && option->word_count > 1 ? option->words[1] : rest;
}

static void note_goal(struct command *command, struct argument *option) {
    for (size_t i = 0; i < DRIVER_COUNT(goals); i++) {
        if (strcmp(option->words[0], goals[i].name) != 0) continue;
        option->stages = NO_STAGE;
        if (goals[i].goal > command->goal) command->goal = goals[i].goal;
    }
}

static struct argument parse_input(const char *path, const char *language) {
    struct argument input = {.kind = ARGUMENT_OTHER_INPUT, .path = path, .language = language};
    const char *type = match(language, "none") ? path_extension(path) : language;
    if (match(type, "c .c")) input.kind = ARGUMENT_SOURCE;
    if (match(type, "cpp-output .i")) input.kind = ARGUMENT_PREPROCESSED;
    if (match(type, "c-header c++-header .h .hpp")) input.kind = ARGUMENT_HEADER;
    return input;
}

void command_parse(struct command *command, const char *const *words, size_t count) {
    struct words all = {0};
    expand_responses(&all, words, count, 0);
    command->arguments = driver_allocate(all.count * sizeof *command->arguments);
    const char *language = "none";
    for (size_t i = 0; i < all.count;) {
        if (all.items[i][0] != '-' || !all.items[i][1]) {
            command->arguments[command->argument_count++] = parse_input(all.items[i++], language);
            command->input_count++;
            continue;
        }
        struct argument option = parse_option(all.items + i, all.count - i);
        i += option.word_count;
        note_goal(command, &option);
        const char *output = operand_of(&option, "-o* --output --output=*");
        if (output) command->output = output;
        const char *new_language = operand_of(&option, "-x*");
        if (new_language) language = new_language;
        else command->arguments[command->argument_count++] = option;
    }
}

const struct argument *command_last(const struct command *command, const char *patterns) {
    for (size_t i = command->argument_count; i-- > 0;) {
        const struct argument *argument = &command->arguments[i];
        if (argument->kind == ARGUMENT_OPTION && match(argument->words[0], patterns))
            return argument;
    }
    return NULL;
}

const char *command_library(const struct argument *argument) {
    return argument->kind == ARGUMENT_OPTION ? operand_of(argument, "-l*") : NULL;
}

bool command_enables(const struct command *command, const char *on, const char *off) {
    const struct argument *last_on = command_last(command, on);
    const struct argument *last_off = command_last(command, off);
    return last_on && (!last_off || last_off < last_on);
}

void command_add_options(const struct command *command, enum stage stage, struct words *words) {
    for (size_t i = 0; i < command->argument_count; i++) {
        const struct argument *argument = &command->arguments[i];
        if (argument->stages & stage) words_extend(words, argument->words, argument->word_count);
    }
}
