/* What the lower_*.c files share. Lowering walks a function once, in order, and as it goes both
 * writes the new body and builds the flow graph of what it writes. */
#ifndef COAX_TRANSLATOR_LOWERING_H
#define COAX_TRANSLATOR_LOWERING_H

#include "translator/lowered.h"

enum cleanup_kind {
    CLEANUP_DEFER,     /* node */
    CLEANUP_ATTRIBUTE, /* symbol */
    CLEANUP_GENERATOR, /* symbol, the iterator; node, its co_for */
    CLEANUP_OFFLOAD,   /* node */
    CLEANUP_STORAGE,   /* symbol */
};

struct cleanup {
    enum cleanup_kind kind;
    struct node *node;
    struct symbol *symbol;
};

/* A stretch of the function that may have work to do when it is left: a block, a for statement, or
 * the rest of a block after certain declarations. That work stands once, at its end. */
struct region {
    struct region *outer;
    struct extent extent;
    const struct token *first, *last;
    VECTOR(struct cleanup) cleanups;
    const struct symbol *variably_modified; /* the first such in scope, here or further out */
    const struct token *last_goto;          /* to a label that has been placed in it */
    bool closes_brace;

    /* Set once a jump leaves through the exit. */
    struct label *exit;
    VECTOR(struct label *) destinations; /* NULL is the function's return */
    struct symbol *route;                /* 0 to fall through, else a destination's index + 1 */
    struct symbol *armed;                /* how many cleanups had been reached */
    size_t fewest_armed;
    bool needs_route, needs_armed;

    struct node *scope;        /* whose body it is */
    struct parallel *parallel; /* if that is a co_parallel */

    unsigned shields;
    bool has_children, has_joined, is_shared, fails_fast;
};

struct lowering {
    struct unit *unit;
    struct arena *arena;
    struct function *function;
    struct lowered *out;
    struct token *at;    /* the line that generated code is put on */
    const bool *only_if; /* for the pieces being added */
    struct basic_block *block;
    struct region *region;
    struct extent whole;
    struct symbol *result;                /* holds a returned value while cleanups run */
    struct symbol *self;                  /* a generator's state */
    bool returns_late;                    /* through a cleanup, so `result` is needed */
    VECTOR(struct symbol *) slot_aliases; /* the symbols that have one */
    unsigned next_id, kept;
    unsigned shields;       /* that awaiting defers have entered */
    unsigned defer_depth;   /* of defers being lowered */
    unsigned flatten_depth; /* of statement expressions being flattened */
    bool may_be_skipped;    /* the expression being copied is evaluated only on a condition */
};

/* Picks the inline coax__take and coax__give, or the called ones. */
static inline const char *pool_suffix(const struct lowering *l) {
    return l->function->is_tuned ? "" : "_object";
}

/* What to give sizeof and typeof for an object that lives elsewhere. */
static inline const char *model_of(const struct symbol *symbol) {
    return symbol->is_erased ? "void *" : symbol->declared_spelling;
}

/* Whether it is a struct or union that memcpy may write. */
static inline bool is_plain_record(const struct symbol *symbol) {
    const struct type *type = symbol->type;
    return type->kind == TYPE_RECORD && !type->is_const && !type->is_atomic &&
           !type->is_variably_modified;
}

/* flow.c */

struct label *new_label(struct lowering *l, const char *purpose, const struct token *position);
void add_edge(struct lowering *l, struct basic_block *from, struct basic_block *to);
void flow_branch(struct lowering *l, struct label *to); /* control may go there, or on */
void flow_jump(struct lowering *l, struct label *to);   /* it goes there; with NULL, nowhere */
void flow_place(struct lowering *l, struct label *label);
void flow_split(struct lowering *l);
void track(struct lowering *l, struct symbol *symbol, const struct extent *extent);
void note_event(struct lowering *l, struct symbol *symbol, enum event_kind kind);

/* Not yet declared in the output. It dies with the current region. */
struct symbol *new_temporary(struct lowering *l, const char *purpose, const struct type *type);
/* A temporary that is the user's own declaration of the symbol. */
struct symbol *as_declared(struct lowering *l, const struct symbol *symbol);
/* An int or a result, declared at the top of the function if *only_if ends up true. */
struct symbol *new_hidden_variable(struct lowering *l, const struct type *type, const char *purpose,
                                   const bool *only_if);

/* code.c */

/* Adds generated code. In the format:
 *   $s  a string        $u  an unsigned        $e  an expression's node, as it is after hoisting
 *   $r  a symbol, read  $w  a symbol, written  $n  a symbol's bare name, which counts as neither
 *   $l  a label that is jumped to */
void generate(struct lowering *l, const char *format, ...);
void generate_if(struct lowering *l, const bool *only_if, const char *format, ...);
void generate_goto(struct lowering *l, struct label *label);
void generate_label(struct lowering *l, struct label *label);
/* Follows a call of an async function. `call` is NULL if it steps a generator. */
struct site *generate_await(struct lowering *l, struct symbol *result, const struct node *call);
/* As fact_text, if facts are wanted. */
void generate_fact(struct lowering *l, const char *kind, const char *name, const char *size,
                   const char *object);
/* "" if the call goes through a pointer. */
const char *direct_callee(const struct node *call);
/* One that is no part of the flow graph. */
struct site *add_site(struct lowering *l, enum site_kind kind, struct symbol *result);
struct site *generate_site(struct lowering *l, enum site_kind kind, struct symbol *result);
void copy_tokens(struct lowering *l, struct token *first, const struct token *last);
void copy_as(struct lowering *l, struct token *token, const char *text);
void copy_directives(struct lowering *l, struct token *token);
/* Copies a range of the node's tokens, and the children within it as expressions. */
void copy_part(struct lowering *l, struct node *node, struct token *first,
               const struct token *last);
/* An expression for the block of an object that lives in a slot, and has the type of `model`. */
const char *slot_address(struct lowering *l, const struct symbol *symbol, const char *model);

/* lower_region.c */

struct region *open_region(struct lowering *l, struct node *owner, bool adds_braces);
/* Closes the regions inside it too. */
void close_region(struct lowering *l, struct region *region);
void add_cleanup(struct lowering *l, struct cleanup cleanup);
/* Whether any cleanup runs on the way to the label; NULL is the function's return. */
bool has_cleanup_before(const struct lowering *l, const struct label *to);
void leave_to(struct lowering *l, struct label *to);
/* The route by which the region's exit goes on to the label. */
unsigned route_to(struct lowering *l, struct region *region, struct label *to);

/* lower.c */

/* Returns `status`, a signed integer, from the function or as a generator's end. NULL is 0. */
void return_status(struct lowering *l, struct symbol *status);
/* Returns l->result, now that no cleanup is left. */
void finish_return(struct lowering *l);

/* lower_statement.c */

void lower_statement(struct lowering *l, struct node *node);
/* `scope` is the statement whose body this is, or NULL. */
void lower_block(struct lowering *l, struct node *block, struct node *scope);

struct label *label_of(struct lowering *l, struct symbol *symbol);

/* lower_loop.c */

/* Makes its labels for break and continue. Also for a switch and a co_for. */
void begin_loop(struct lowering *l, struct node *loop);
bool is_opened(const struct node *loop);
void lower_loop(struct lowering *l, struct node *loop);

/* lower_asm.c */

void lower_asm(struct lowering *l, struct node *node);

/* lower_declaration.c */

/* `value`, if not NULL, initializes the declarator. */
void lower_declaration(struct lowering *l, struct node *declaration, struct symbol *value);
/* Follows the user's declaration of an object that lives elsewhere. `source` holds its value. */
void move_to_storage(struct lowering *l, struct symbol *symbol, const char *source);
/* After a label: points aliases at the slots whose declarations a jump there may skip. */
void name_skipped_slots(struct lowering *l, const struct node *label);
/* Whether the declaration can stay as it is in the header of a for statement. */
bool is_simple_declaration(const struct node *declaration);

/* lower_erased.c */

void evaluate_bounds(struct lowering *l, struct symbol *symbol);
const char *restore_type(struct lowering *l, const struct symbol *symbol, const char *object);

/* lower_expression.c */

/* Generates statements for the awaits and the like in the expression, in their order. */
void hoist(struct lowering *l, struct node *node);
/* Generates the call, whose operands have been hoisted, and its site. `result` may be NULL. */
void await_into(struct lowering *l, struct node *node, struct symbol *result);
/* Generates statements that evaluate the expression and drop its value. */
void discard(struct lowering *l, struct node *node);
struct symbol *evaluate_truth(struct lowering *l, struct node *node);
void return_if_negative(struct lowering *l, struct symbol *status);
/* `to = value`, also for a struct with const members. */
void generate_store(struct lowering *l, struct symbol *to, struct node *value);
/* A temporary that takes the node's place in the rest of its expression. */
struct symbol *stand_in_for(struct lowering *l, struct node *node, const char *purpose);

/* copy_expression.c */

void copy_expression(struct lowering *l, struct node *node);
/* Copies a call, whose operands have been hoisted, with hidden arguments added. */
void copy_call(struct lowering *l, struct node *call, const char *hidden);

/* lower_task.c */

void lower_scope(struct lowering *l, struct node *node);
void join_scope(struct lowering *l, struct region *region);
void leave_scope_region(struct lowering *l, struct region *region, bool has_run_cleanups);
void lower_spawn(struct lowering *l, struct node *spawn);
void hoist_task(struct lowering *l, struct node *node);
void hoist_this_scope(struct lowering *l, struct node *node);

/* lower_parallel.c */

/* A function that suspends takes its children off the deque. If the first returns true, the second
 * must follow the site. */
bool evict_before_site(struct lowering *l);
void rebase_after_site(struct lowering *l);

/* lower_offload.c */

void lower_offload(struct lowering *l, struct node *node);
void come_home(struct lowering *l);

/* lower_generator.c */

void lower_yield(struct lowering *l, struct node *node);
void lower_generator_loop(struct lowering *l, struct node *loop);
void stop_generator(struct lowering *l, const struct cleanup *cleanup);
void hoist_begin(struct lowering *l, struct node *node);
/* After a generator is resumed: ends it if its consumer has gone. */
void stop_if_asked(struct lowering *l);

#endif
