/* One translation: what all passes share, and the passes in the order they run. */
#ifndef COAX_TRANSLATOR_UNIT_H
#define COAX_TRANSLATOR_UNIT_H

#include "translator/arena.h"
#include "translator/ast.h"
#include "translator/translate.h"

enum severity {
    SEVERITY_ERROR,
    SEVERITY_BAD_C, /* an error that the compiler can probably explain better */
    SEVERITY_WARNING,
    SEVERITY_NOTE, /* belongs to the message before it */
};

struct message {
    enum severity severity;
    const struct token *at;
    const struct token *sorted_at; /* for a note, where the message that it belongs to is */
    size_t index;
    const char *text;
};

struct unit {
    struct arena arena;
    const struct translate_options *options;
    const char *text;
    size_t size;

    struct token *tokens; /* ends with TOKEN_END */
    struct name **buckets;
    size_t bucket_count, name_count;

    VECTOR(struct function *) functions; /* those whose bodies were parsed, in order */
    VECTOR(struct node *) declarations;  /* at file scope, with initializers */
    unsigned next_id;                    /* makes generated names unique */

    VECTOR(struct message) messages;
    unsigned error_count;
    bool has_bad_c;
    bool is_muted; /* the last diagnostic was not shown, so its notes are not either */
};

/* lex.c, names.c */
void lex(struct unit *unit);
void add_keywords(struct unit *unit);
struct name *intern(struct unit *unit, const char *text, size_t length);

/* parse_unit.c */
void parse_unit(struct unit *unit);

/* check_*.c. `function` is NULL for a declaration at file scope. */
void check_constructs(struct unit *unit, const struct function *function, const struct node *node);
void check_definition(struct unit *unit, const struct function *function);
void check_jumps(struct unit *unit, const struct function *function);
void check_conversions(struct unit *unit, const struct node *node);
void check_lifetimes(struct unit *unit, const struct function *function, const struct node *launch);
void check_traps(struct unit *unit, const struct node *node);
/* Reports a return, break or the like that would leave a defer on its way to `target`. */
void check_stays_in_defer(struct unit *unit, const struct node *jump, const struct node *target);

/* tuning.c, lower_erased.c, addresses.c, renaming.c, lower.c, liveness.c, storage.c */
void choose_tuning(struct unit *unit, struct function *function);
void erase_variable_types(struct unit *unit, struct function *function);
void mark_escapes(struct function *function);
void rename_hiding_symbols(struct unit *unit, struct function *function);
void lower_function(struct unit *unit, struct function *function);
void find_live_variables(struct unit *unit, struct function *function);
/* Returns whether anything has to move, so that the function must be lowered again. */
bool choose_storage(struct unit *unit, struct function *function);

/* facts.c */
void state_calls(struct unit *unit, FILE *out);

/* emit.c */
void emit_unit(struct unit *unit, FILE *out);

#endif
