/* A lowered function: its new body as a list of pieces to print, and the flow of control and data
 * through that body. The pieces leave each suspension as a gap, which is filled in when printing,
 * once liveness has said what the frame holds there. */
#ifndef COAX_TRANSLATOR_LOWERED_H
#define COAX_TRANSLATOR_LOWERED_H

#include "translator/unit.h"

enum piece_kind {
    PIECE_TOKEN,      /* `text` stands for the user's `token` */
    PIECE_DIRECTIVES, /* only the #pragma lines before `token` */
    PIECE_GENERATED,  /* `text` is ours; it is put on the line of `token` */
    PIECE_SITE,
};

struct piece {
    enum piece_kind kind;
    const char *text;
    struct token *token;
    struct site *site;
    const bool *only_if; /* NULL, or whether it turned out to be needed */
};

enum site_kind {
    SITE_AWAIT,
    SITE_SPAWN,      /* the child bounced; never updated in place, so that the scheduler notices */
    SITE_ENTRY,      /* the stack is too deep, or co_task wants the arguments */
    SITE_CHILD,      /* only a way in, for a child of co_parallel; `result` receives its frame */
    SITE_OFFLOAD,    /* the frame goes to a pool thread */
    SITE_HOMECOMING, /* and comes back */
    SITE_YIELD,      /* the frame goes into the generator */
    SITE_GENERATOR,  /* the same, at its first call */
};

/* A suspension point. Its index among the function's sites is its state number. */
struct site {
    enum site_kind kind;
    unsigned state;
    const struct token *token;
    const char *callee;          /* what it awaits: "" through a pointer, NULL if no call */
    struct symbol *result;       /* receives the awaited value, or NULL */
    bool result_is_spilled_size; /* if the callee has suspended */
    VECTOR(struct symbol *) saved;
};

struct basic_block {
    size_t index; /* in the order of the text */
    VECTOR(struct basic_block *) predecessors;
    VECTOR(struct basic_block *) successors;
    struct site *site; /* at its end */
    bool is_reachable;
    bool is_jump_target; /* of the user's own goto or switch */

    /* Marks of the variable that liveness.c is working on. */
    const struct variable *defines, *live_in, *live_out, *escaped;
};

struct label {
    const char *spelling;
    const struct token *position; /* a region holds the label if it covers this */
    struct basic_block *block;
    const struct lowered *owner;
    bool is_used; /* by a goto that was printed */
};

enum event_kind { EVENT_USE, EVENT_DEFINITION, EVENT_ESCAPE };

struct event {
    enum event_kind kind;
    struct basic_block *block;
};

/* The basic blocks of a stretch of text. `last` is known once it is closed. */
struct extent {
    size_t first, last;
    const struct node *owner;
    struct node *slot_owner; /* whose end releases the storage of its objects; mostly the owner */
};

/* Saving V variables at each of S sites takes V times S lines. So only this many may be saved at
 * more than this many sites, and the rest live in slots. */
enum { LONG_LIVED_MAX = 32 };

/* For the same reason, a function keeps only this many variables for a debugger's sake. */
enum { KEPT_MAX = 256 };

/* An automatic object whose reads and writes are followed. */
struct variable {
    struct symbol *symbol;
    VECTOR(struct event) events;
    const struct extent *extent; /* of the region that it dies with */
    size_t first_block;          /* where its value can first matter */
    size_t declared_in;
    bool is_reentered; /* a goto may run its declaration twice in one lifetime */

    bool is_saved, is_saved_after_entry, is_saved_before_declaration, has_held_address;
    bool is_crowded_out;
    bool is_kept; /* for a debugger: saved wherever it is in scope */
};

struct lowered {
    VECTOR(struct piece) declarations; /* of hidden variables, at the top of the function */
    VECTOR(struct piece) body;
    VECTOR(struct site *) sites;
    VECTOR(struct basic_block *) blocks;
    VECTOR(struct variable *) variables;
    bool names_itself; /* it refers to its coax__function record */
    bool may_recur;    /* a task may hold several of its frames */
};

/* facts.c. `size` is a constant expression; `object`, unless NULL, gives an alignment too. */
const char *fact_text(struct unit *unit, const struct function *function, const struct token *at,
                      const char *kind, const char *name, const char *size, const char *object);

/* What a function returns when it has no result to give, as it suspends. */
const char *placeholder_result(const struct function *function);

/* The name of the user's own declaration of the symbol. */
static inline const char *declared_spelling(const struct symbol *symbol) {
    return symbol->declared_spelling ? symbol->declared_spelling : symbol->spelling;
}

#endif
