/* The translator as the driver sees it: preprocessed C with coax's keywords in, plain C out. */
#ifndef COAX_TRANSLATOR_TRANSLATE_H
#define COAX_TRANSLATOR_TRANSLATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct translate_options {
    const char *name;       /* for text that comes before the first linemarker */
    const char *stdin_path; /* where the source named "<stdin>" can be read again, or NULL */
    bool for_reading;       /* lay the output out for people, without linemarkers */
    bool for_debugger;      /* name and type variables for driver/debug_info.c */
    bool keeps_locals;      /* save those that are in scope, not only those that are live */
    bool one_copy;          /* of each function, whatever the optimization */
    bool states_facts;      /* see facts.c */
    bool color;
    bool no_warnings, warnings_are_errors;
};

/* A pointer that stands for a pooled object has a typedef on this line, which no real file has. */
enum { POOLED_TYPE_LINE = 8372384 };

enum translate_result {
    TRANSLATE_OK,
    TRANSLATE_MISUSE, /* of a keyword */
    TRANSLATE_BAD_C,  /* the compiler's own message is likely to be the better one */
};

/* Whether the preprocessed text includes coax.h. */
bool needs_translation(const char *text, size_t size);

/* Writes to `out` only on TRANSLATE_OK. Warnings may come with any result. */
enum translate_result translate(const char *text, size_t size,
                                const struct translate_options *options, FILE *out,
                                FILE *diagnostics);

#endif
