/* Prints C. For the compiler, everything is put on the line that it came from, and generated code
 * is marked as a system header's, so that it draws no warnings. For people, it is indented. */
#ifndef COAX_TRANSLATOR_WRITER_H
#define COAX_TRANSLATOR_WRITER_H

#include "translator/lowered.h"

struct writer {
    struct unit *unit;
    FILE *out;
    bool for_reading;
    bool mutes_everything;      /* in a second copy of the user's code */
    const struct token *pinned; /* NULL, or the line that all generated code goes on */

    const struct source_file *file; /* NULL if the position has to be stated again */
    uint32_t line;
    bool is_muted, at_line_start;
    const struct token *last_token; /* NULL after generated text */
    char last_character;
    unsigned depth;
};

/* Copies preprocessed text as it is. */
void write_raw(struct writer *w, const char *text, size_t length);

/* Makes raw text that follows go on from just after the token. */
void write_position(struct writer *w, const struct token *token);

/* With a NULL text, the token's replacement or its own spelling. */
void write_token(struct writer *w, struct token *token, const char *text);
void write_directives(struct writer *w, struct token *token);

/* A newline in the text is a hint for people. */
void write_generated(struct writer *w, const struct token *at, const char *text);
#define write_format(w, at, ...)                                                                   \
    write_generated(w, at, arena_format(&(w)->unit->arena, __VA_ARGS__))

/* emit_function.c, emit_site.c */

void emit_function(struct writer *w, struct function *function);

/* Which ways into a function a copy of its body has. */
enum doors { DOOR_CALL = 1, DOOR_RESUME = 2 };

void emit_site(struct writer *w, const struct function *function, const struct site *site,
               unsigned doors);

#endif
