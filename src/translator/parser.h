/* The parser's state and the pieces that its files share.
 *
 * A syntax error does not unwind: it parks the parser at the end of input, where every loop stops
 * and every rule gives a harmless node. The top level then decides whether the error matters. */
#ifndef COAX_TRANSLATOR_PARSER_H
#define COAX_TRANSLATOR_PARSER_H

#include "translator/unit.h"

/* Of statements, expressions and declarators together. Bounds the recursion of every pass. */
enum { NESTING_MAX = 2000 };

struct scope {
    struct scope *outer;
    struct symbol *symbols;
    struct node *block; /* NULL for the file and for a parameter list */
    unsigned depth;
};

struct parser {
    struct unit *unit;
    struct arena *arena;
    struct token *token, *end;
    struct node *open; /* the innermost node that has begun and not ended */
    struct scope *scope, *function_scope;
    struct function *function;
    struct node *break_target, *continue_target, *switch_statement;
    unsigned depth;
    bool is_unevaluated;
    bool wants_constant; /* so a const variable here is folded, not read */

    struct token *error_at;
    const char *expected; /* NULL if the error is too much nesting */
};

/* parser.c */

static inline bool at(const struct parser *p, enum token_kind kind) {
    return p->token->kind == kind;
}

struct token *advance(struct parser *p);
struct token *accept(struct parser *p, enum token_kind kind);
struct token *expect(struct parser *p, enum token_kind kind, const char *what);
void fail(struct parser *p, const char *expected);

/* Whether a list that `closer` ends has more. */
bool before(const struct parser *p, enum token_kind closer);

void skip_brackets(struct parser *p);

void descend(struct parser *p);
void ascend(struct parser *p);

struct node *begin_node(struct parser *p, enum node_kind kind);
/* Begins a node around one that has just ended. */
struct node *begin_around(struct parser *p, enum node_kind kind, struct node *first_child);
struct node *end_node(struct parser *p, struct node *node);

/* symbols.c */

void enter_scope(struct parser *p, struct node *block);
/* Returns the scope's symbols. */
struct symbol *leave_scope(struct parser *p);
/* Brings the symbols of a scope that was left into this one. */
void bind_symbols(struct parser *p, struct symbol *symbols);
struct symbol *declare(struct parser *p, enum symbol_kind kind, struct token *name,
                       const struct type *type);
void declare_builtin_types(struct parser *p);
bool names_type(const struct token *token);
struct symbol *resolve_label(struct parser *p, struct token *name);

/* parse_specifiers.c */

/* "(" type or expression ")", not evaluated. */
const struct type *parse_parenthesized_type(struct parser *p);
/* Adds to the front of `list`. */
struct attribute *parse_attributes(struct parser *p, struct attribute *list);
const struct attribute *find_attribute(const struct attribute *list, const char *names);
bool starts_specifiers(const struct token *token);
struct specifiers *parse_specifiers(struct parser *p);

/* parse_declarator.c */

struct declarator {
    struct token *name;
    const struct type *type;
    struct signature *signature;  /* the parameter list nearest the name, if there is one */
    struct attribute *attributes; /* the specifiers' too */
    struct bound *bounds;         /* the variable ones */
    bool has_asm_label;
};

enum naming { NAME_REQUIRED, NAME_OPTIONAL };

struct declarator parse_declarator(struct parser *p, const struct specifiers *specifiers,
                                   enum naming naming);
const struct type *parse_type_name(struct parser *p);
const struct type *adjust_parameter_type(struct parser *p, const struct type *type);

/* parse_declaration.c */

struct symbol *declare_declarator(struct parser *p, const struct specifiers *specifiers,
                                  const struct declarator *declarator);
/* Parses the initializer, if there is one, and ends the declarator's node. */
void finish_declarator(struct parser *p, struct node *node, const struct specifiers *specifiers,
                       const struct declarator *declarator);
void infer_type(struct parser *p, struct symbol *symbol, const struct specifiers *specifiers,
                const struct node *initializer);
bool starts_declaration(const struct parser *p);
/* In a block. `terminator` is a semicolon, or the comma in co_for. */
struct node *parse_declaration(struct parser *p, enum token_kind terminator);
struct node *parse_initializer(struct parser *p, const struct type *type);

/* parse_expression.c, parse_primary.c */

struct node *parse_expression(struct parser *p);
struct node *parse_assignment(struct parser *p);
struct node *parse_conditional(struct parser *p);
struct node *parse_constant(struct parser *p);
struct node *parse_cast(struct parser *p);
struct node *parse_primary(struct parser *p);
struct node *parse_postfix(struct parser *p, struct node *operand);
/* Parses by `rule` in a context that is not evaluated, and gives the operand's type. */
const struct type *parse_unevaluated(struct parser *p,
                                     const struct type *(*rule)(struct parser *p));
const struct type *parse_type_or_expression(struct parser *p);
/* Ends one of coax's own expressions or statements. */
struct node *end_coax_node(struct parser *p, struct node *node, unsigned effects);

/* parse_statement.c */

struct node *parse_block(struct parser *p);

/* signatures.c: the edits that add hidden parameters and arguments. */

void add_hidden_parameters(struct parser *p, struct signature *signature, bool is_definition);
void apply_call_style(struct parser *p, const struct specifiers *specifiers,
                      struct declarator *declarator);
void erase_unevaluated(struct parser *p, struct node *node);

#endif
