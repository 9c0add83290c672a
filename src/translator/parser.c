/* Moving through tokens and building nodes. */
#include "translator/parser.h"

struct token *advance(struct parser *p) {
    struct token *token = p->token;
    p->token = token == p->end || p->error_at ? p->end : token + 1;
    return token;
}

struct token *accept(struct parser *p, enum token_kind kind) {
    return at(p, kind) ? advance(p) : NULL;
}

struct token *expect(struct parser *p, enum token_kind kind, const char *what) {
    if (!at(p, kind)) fail(p, what);
    return advance(p);
}

void fail(struct parser *p, const char *expected) {
    if (!p->error_at) {
        p->error_at = p->token;
        p->expected = expected;
    }
    p->token = p->end;
}

bool before(const struct parser *p, enum token_kind closer) {
    return !at(p, closer) && !at(p, TOKEN_END);
}

struct token *find_closing(struct token *open) {
    struct token *token = open;
    for (size_t depth = 1; depth && token->kind != TOKEN_END;) {
        token++;
        if (is_opening(token)) depth++;
        else if (is_closing(token)) depth--;
    }
    return token;
}

void skip_brackets(struct parser *p) {
    if (!is_opening(p->token)) fail(p, "'('");
    p->token = find_closing(p->token);
    if (at(p, TOKEN_END)) fail(p, "a closing bracket");
    advance(p);
}

/* Parks the parser only at the next token, since the caller has already looked at this one. */
void descend(struct parser *p) {
    if (++p->depth <= NESTING_MAX || p->error_at) return;
    p->error_at = p->token;
    p->expected = NULL;
}

void ascend(struct parser *p) { p->depth--; }

static void append_child(struct node *parent, struct node *child) {
    child->parent = parent;
    child->previous = parent->last_child;
    if (parent->kind == NODE_BLOCK) child->defer_before = parent->u.block.last_defer;
    if (parent->last_child) parent->last_child->next = child;
    else parent->first_child = child;
    parent->last_child = child;
}

struct node *begin_node(struct parser *p, enum node_kind kind) {
    descend(p);
    struct node *node = arena_new(p->arena, struct node);
    node->kind = kind;
    node->first = p->token;
    node->type = &type_unknown;
    node->is_unevaluated = p->is_unevaluated;
    if (p->open) append_child(p->open, node);
    return p->open = node;
}

static void absorb(struct node *parent, const struct node *child) {
    parent->effects |= child->effects;
    if (parent->height <= child->height) parent->height = child->height + 1;
}

struct node *begin_around(struct parser *p, enum node_kind kind, struct node *first_child) {
    p->open->last_child = first_child->previous;
    struct node *node = begin_node(p, kind);
    node->first = first_child->first;
    append_child(node, first_child);
    absorb(node, first_child);
    return node;
}

struct node *end_node(struct parser *p, struct node *node) {
    node->last = p->token > node->first ? p->token - 1 : node->first;
    if (node->height > NESTING_MAX) fail(p, NULL);
    if (node->parent) absorb(node->parent, node);
    p->open = node->parent;
    ascend(p);
    return node;
}

struct node *end_coax_node(struct parser *p, struct node *node, unsigned effects) {
    if (!node->is_unevaluated) node->effects |= USES_COAX | NEEDS_HOISTING | VARIES | effects;
    end_node(p, node);
    if (node->is_unevaluated && !p->error_at) erase_unevaluated(p, node);
    return node;
}
