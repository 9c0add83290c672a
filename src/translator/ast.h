/* The syntax tree. A node covers a range of tokens and lists its children in source order, so any
 * part of it can be printed by copying tokens and stepping into children on the way. */
#ifndef COAX_TRANSLATOR_AST_H
#define COAX_TRANSLATOR_AST_H

#include "translator/types.h"

enum symbol_kind {
    SYMBOL_VARIABLE,
    SYMBOL_FUNCTION,
    SYMBOL_TYPEDEF,
    SYMBOL_CONSTANT,
    SYMBOL_TAG,
    SYMBOL_LABEL,
};

/* Where an automatic object lives. With all but the first, the user's own declaration stays under
 * another name, to give the type and run the initializer. */
enum storage {
    STORAGE_NATIVE, /* an ordinary C variable, saved and restored if it is live at a suspension */
    STORAGE_COPY,   /* const, so it is a copy that is saved and restored */
    STORAGE_STABLE, /* in a pool block taken at its declaration */
    STORAGE_SLOT,   /* in a pool block taken at its first use */
};

struct bound {
    struct node *size;
    struct symbol *value; /* holds it, if the type is erased: see lower_erased.c */
    struct bound *next;
};

struct symbol {
    enum symbol_kind kind;
    struct name *name;    /* NULL for an object that the user did not name */
    const char *spelling; /* in the output */
    const struct type *type;
    struct token *token; /* in its declaration */
    struct node *node;   /* its declarator, or a label's statement */
    struct node *block;  /* that ends its scope; NULL at file scope and for parameters */
    struct symbol *hides, *next_in_scope;
    unsigned scope_depth;

    bool is_automatic, is_parameter, has_linkage;
    const struct node *defer_before; /* the nearest in its own block */
    bool is_cleanup;                 /* named in a cleanup attribute */
    bool is_self_referential;        /* its initializer uses it */
    bool is_initialized_late;        /* its initializer is hoisted, and names it */
    bool is_erased;       /* a pointer to a variable-length array, kept as a void pointer */
    bool is_in_register;  /* register int x asm("r12") */
    struct bound *bounds; /* the variable ones in its own declarator */
    struct token *type_first,
        *type_last;        /* of that declarator; for a parameter, with its specifiers */
    struct token *cleanup; /* the function of __attribute__((cleanup)) */

    bool is_static, is_noreturn, is_defined;
    bool has_body_attribute;    /* such as target: one that a second copy of the body would lack */
    bool returns_spilled_size;  /* when it suspends: see emit_site.c */
    bool may_close_cycle;       /* it is called before its definition ends */
    bool cannot_recur;          /* nothing that it awaits can lead back to it */
    uint32_t harmless_mentions; /* declarations and direct calls, out of name->occurrences */
    uint32_t declarations;

    const struct token *last_goto; /* of a label */

    enum storage storage;
    const char *declared_spelling; /* of the user's own declaration, if the object is elsewhere */
    bool is_declared_as_type;      /* that declaration was made a typedef */
    struct slots *slots;           /* the table that it is in */
    unsigned slot_index;
    struct symbol *slot_alias; /* points to it, for a debugger; or NULL */
    struct variable *variable; /* while its function is lowered */
    struct label *label;
};

struct slots {
    struct symbol table;
    unsigned count;
};

enum node_kind {
    NODE_NAME,                 /* first->symbol */
    NODE_LEAF,                 /* a constant, a string, or anything else that is only copied */
    NODE_GROUP,                /* u.operand: (e), __extension__ e */
    NODE_COMPLEX_PART,         /* u.operand: __real__ e */
    NODE_CALL,                 /* u.call; the children after the callee are the arguments */
    NODE_INDEX,                /* u.binary */
    NODE_MEMBER,               /* u.member */
    NODE_ADDRESS,              /* u.operand */
    NODE_DEREFERENCE,          /* u.operand */
    NODE_CAST,                 /* u.operand */
    NODE_ASSIGN,               /* u.binary */
    NODE_UPDATE,               /* u.binary.left: ++, --, += and the like */
    NODE_OPERATION,            /* any other operator that evaluates all its children */
    NODE_LOGICAL,              /* two or more children joined by && or by || */
    NODE_CONDITIONAL,          /* u.branch; `then` is NULL in a ?: b */
    NODE_COMMA,                /* two or more children */
    NODE_SELECTION,            /* _Generic, __builtin_choose_expr; children marked is_choice */
    NODE_UNEVALUATED,          /* the operand of sizeof, typeof and their kin */
    NODE_COMPOUND_LITERAL,     /* the last child is the list */
    NODE_INITIALIZER_LIST,     /* its children are the values and the designators' indices */
    NODE_STATEMENT_EXPRESSION, /* u.operand, a block */
    NODE_AWAIT,                /* u.operand */
    NODE_TRY,                  /* u.operand */
    NODE_SPAWN,                /* u.operand */
    NODE_TASK,                 /* u.operand */
    NODE_BEGIN,                /* u.operand */
    NODE_THIS_SCOPE,

    NODE_BLOCK,           /* u.block; every substatement is one, with or without braces */
    NODE_DECLARATION,     /* u.specifiers */
    NODE_DECLARATOR,      /* u.declarator */
    NODE_EXPRESSION,      /* u.operand, as a statement */
    NODE_INERT,           /* a statement that is only copied: ";", _Static_assert */
    NODE_LOCAL_LABELS,    /* __label__ */
    NODE_NESTED_FUNCTION, /* GNU C's, not looked into */
    NODE_IF,              /* u.branch */
    NODE_SWITCH,          /* u.loop: condition and body */
    NODE_WHILE,           /* u.loop */
    NODE_DO,              /* u.loop */
    NODE_FOR,             /* u.loop */
    NODE_LABEL,           /* first->symbol; a statement of its own, as in C23 */
    NODE_CASE,            /* u.target, its switch; also default */
    NODE_GOTO,            /* last[-1].symbol */
    NODE_COMPUTED_GOTO,   /* u.operand */
    NODE_BREAK,           /* u.target */
    NODE_CONTINUE,        /* u.target */
    NODE_RETURN,          /* u.operand, or NULL */
    NODE_ASM,             /* its labels are tokens with symbols */
    NODE_DEFER,           /* u.operand, a block */
    NODE_SCOPE,           /* u.scope; `first` tells which kind */
    NODE_OFFLOAD,         /* u.operand, a block */
    NODE_YIELD,           /* u.operand */
    NODE_GENERATOR_LOOP,  /* u.loop: co_for (init, condition, step) */
};

/* What a node or anything inside it does. */
enum effect {
    USES_COAX = 1,      /* one of the keywords that need a function lowered */
    NEEDS_HOISTING = 2, /* that, or a jump out of a statement expression */
    SUSPENDS = 4,
    JUMPS = 8,   /* or has a label, or a cleanup attribute */
    VARIES = 16, /* it is no constant expression */
};

struct specifiers {
    const struct type *type; /* NULL if it is inferred from the initializer */
    struct token *first, *last;
    struct token *tag_keyword, *tag_body_first, *tag_body_last; /* a struct or enum defined here */
    struct token *async_keyword, *generator_keyword;
    struct token *automatic_keyword; /* auto or register */
    struct token *constexpr_keyword;
    struct attribute *attributes;
    bool is_typedef, is_static, is_extern, is_inline, is_const, is_tagless, has_alignment;
};

struct attribute {
    const char *name; /* without underscores around it */
    struct token *first, *last;
    struct attribute *next;
};

struct node {
    enum node_kind kind;
    unsigned effects, height;
    struct token *first, *last;
    struct node *parent, *first_child, *last_child, *next, *previous;

    const struct node *defer_before; /* of a statement: the nearest in its own block */

    const struct type *type;
    const struct type *converted_to; /* by assignment, initialization, passing or returning */
    bool is_choice;
    bool is_unevaluated;
    bool escapes; /* a literal or temporary whose address may be kept */

    struct symbol *object; /* that literal or temporary, or a co_for's current item */
    struct symbol *value;  /* once hoisted: the temporary that stands for it, NULL if void */
    bool is_hoisted;
    struct slots *slots; /* to free when it is left, or NULL */

    union {
        struct node *operand, *target;
        struct specifiers *specifiers;
        struct {
            struct node *left, *right;
        } binary;
        struct {
            struct node *callee;
            const struct type *function; /* NULL if not known */
        } call;
        struct {
            struct node *record;
            bool is_arrow, is_bit_field;
        } member;
        struct {
            struct node *condition, *then, *otherwise;
        } branch;
        struct {
            struct node *init, *condition, *step, *body;
            struct label *break_label, *continue_label;
            bool propagates; /* co_try co_for */
            bool has_default;
        } loop;
        struct {
            struct symbol *symbol;
            struct node *initializer;
            struct attribute *attributes;
        } declarator;
        struct {
            struct node *last_defer;
            bool has_braces;
        } block;
        struct {
            struct node *argument, *body, *otherwise;
            struct parallel *parallel; /* while a co_parallel is lowered */
        } scope;
    } u;
};

/* A goto, or the way from a switch to one of its cases. */
struct jump {
    const struct node *from;
    const struct token *label; /* NULL for a case */
    const struct node *case_label;
};

struct function {
    struct symbol *symbol;
    const struct signature *signature;
    const struct type *result;
    const struct specifiers *specifiers;
    struct token *first, *name;
    struct node *body;
    VECTOR(struct symbol *) locals; /* parameters too */
    VECTOR(struct jump) jumps;
    VECTOR(const struct token *) label_addresses;
    bool has_single_copy_parts; /* static variables or asm */
    bool is_tuned;              /* for speed at the cost of size: see emit_function.c */
    bool has_storage;           /* each object knows where it lives */
    struct lowered *lowered;    /* NULL if the body is copied as it is */
};

#define for_each_child(child, parent)                                                              \
    for (struct node * (child) = (parent)->first_child; child; (child) = (child)->next)

static inline bool is_async(const struct function *function) {
    return function && (function->signature->style & CALL_ASYNC);
}

static inline bool is_generator(const struct function *function) {
    return function && (function->signature->style & CALL_GENERATOR);
}

static inline bool can_suspend(const struct function *function) {
    return is_async(function) || is_generator(function);
}

static inline bool is_part_of_coax(const struct function *function) {
    return starts_with(function->name->name->text, "coax_");
}

static inline bool needs_hoisting(const struct node *node) {
    return node && (node->effects & NEEDS_HOISTING);
}

static inline bool is_loop(const struct node *node) {
    return node->kind == NODE_WHILE || node->kind == NODE_DO || node->kind == NODE_FOR ||
           node->kind == NODE_GENERATOR_LOOP;
}

static inline bool covers(const struct node *node, const struct token *token) {
    return node->first <= token && token <= node->last;
}

/* ast.c: questions that several passes ask. */

struct node *ungrouped(const struct node *node);

/* The nearest ancestor that is not a group. */
struct node *user_of(const struct node *node);

struct node *enclosing(const struct node *node, enum node_kind kind);

/* The scope whose body holds the node, or NULL. */
struct node *enclosing_scope(const struct node *node);

/* The variable or function that the expression names, or NULL. */
struct symbol *named_symbol(const struct node *node);

bool is_mentioned(const struct symbol *symbol, const struct token *first, const struct token *last);

/* The name that a call calls, declared or not; "" for any other callee. */
const char *callee_name(const struct node *call);

/* Of enum call_style. CALL_PLAIN for a node that is not a call. */
unsigned call_style_of(const struct node *node);

/* The expression that gives a statement expression its value, or NULL. */
struct node *value_of_block(const struct node *block);

bool is_noreturn_call(const struct node *node);

/* For a loop's condition, which may be NULL. */
bool is_always_true(const struct node *condition);

/* Where the jump lands, or NULL if its label does not exist. */
const struct node *jump_target(const struct jump *jump);

/* Whether a loop or a jump can bring control back to the node without leaving `region`. */
bool may_repeat(const struct function *function, const struct node *node,
                const struct node *region);

/* The parts of `[result =] [co_try] co_spawn call` and of `co_task([result =] call)`. */
struct launch {
    struct node *call, *result;
    struct node *whole; /* the outermost of these parts */
    bool fails_fast;
};

struct launch launch_of(const struct node *spawn_or_task);

/* The co_spawn that the expression is the whole of, or NULL. */
struct node *spawn_in(const struct node *expression);

/* Whether nothing uses the expression's value. */
bool is_discarded(const struct node *expression);

#endif
