/* The steps that one C file can go through. Each holds its messages back; build.c decides which of
 * them the user sees. */
#ifndef COAX_DRIVER_STAGES_H
#define COAX_DRIVER_STAGES_H

#include "process.h"

#include <translator/translate.h>

struct source {
    struct command *command;
    const struct argument *input;
    struct file_text preprocessed;
    const char *translated_path;
    const char *product; /* or NULL */
};

/* Sets `preprocessed`, and learns which compiler this is. */
struct outcome stage_preprocess(struct source *source);

/* Sets `translated_path`. The status is an enum translate_result. */
struct outcome stage_translate(struct source *source, bool states_facts);

/* Compiles a translation that states facts, to assembly. */
struct outcome stage_measure(const struct source *source, const char *assembly_path);

/* Compiles the translated text to `product`. `extra_option` may be NULL. */
struct outcome stage_compile(const struct source *source, const char *extra_option);

/* Begins to compile the original in the editor view, for its messages alone. */
struct process stage_diagnose(const struct source *source, const struct words *extra_options);

#endif
