/* The user's command line, sorted by which run of the compiler each argument belongs to. */
#ifndef COAX_DRIVER_COMMAND_H
#define COAX_DRIVER_COMMAND_H

#include "support.h"

/* Where the user wants the compiler to stop. Of several, the latest in this list wins. */
enum goal {
    GOAL_LINK,
    GOAL_OBJECT,
    GOAL_ASSEMBLY,
    GOAL_SYNTAX,
    GOAL_EMIT_C,
    GOAL_PREPROCESS,
    GOAL_DRY_RUN,
    GOAL_VERSION,
    GOAL_HELP,
};

/* The runs that a file with keywords goes through. */
enum stage {
    STAGE_PREPROCESS = 1,
    STAGE_COMPILE = 2,  /* the translated text */
    STAGE_DIAGNOSE = 4, /* the original, in the editor view */
};

enum argument_kind {
    ARGUMENT_OPTION,
    ARGUMENT_SOURCE,       /* C */
    ARGUMENT_PREPROCESSED, /* C that has been through -E */
    ARGUMENT_HEADER,
    ARGUMENT_OTHER_INPUT,
    ARGUMENT_DONE, /* an input that needs nothing more */
};

struct argument {
    enum argument_kind kind;
    const char *const *words; /* an option with its operands */
    size_t word_count;
    unsigned stages;
    const char *path, *language; /* of an input; the language is that of -x, or "none" */
};

struct command {
    struct words compiler;
    struct argument *arguments;
    size_t argument_count, input_count;
    enum goal goal;
    const char *output;     /* or NULL */
    const char *stdin_copy; /* of an input that can be read only once, or NULL */
    struct facts *facts;    /* for --report-frames: of the files so far, or NULL */
    bool uses_clang;        /* known once a file has been preprocessed */
};

void command_parse(struct command *command, const char *const *words, size_t count);

/* Patterns are separated by spaces. Each is an option's name, or the start of one and '*'. */
const struct argument *command_last(const struct command *command, const char *patterns);

/* The NAME of -lNAME, or NULL for any other argument. */
const char *command_library(const struct argument *argument);

/* Whether `on` is given and no `off` comes after it. */
bool command_enables(const struct command *command, const char *on, const char *off);

void command_add_options(const struct command *command, enum stage stage, struct words *words);

#endif
