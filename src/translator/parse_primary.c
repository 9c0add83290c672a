/* Primary and postfix expressions, with the builtins that have a syntax of their own. */
#include "translator/parser.h"

static struct node *parse_name(struct parser *p) {
    struct node *node = begin_node(p, NODE_NAME);
    struct token *token = advance(p);
    struct symbol *symbol = token->symbol = token->name->visible[NAMESPACE_ORDINARY];
    token->is_unevaluated = p->is_unevaluated || p->wants_constant;
    if (symbol) {
        node->type = symbol->type;
        if (symbol->kind != SYMBOL_CONSTANT) node->effects |= VARIES;
        if (symbol->node && !symbol->node->last && !p->is_unevaluated)
            symbol->is_self_referential = true;
    }
    return end_node(p, node);
}

static struct node *parse_leaf(struct parser *p, const struct type *type) {
    struct node *node = begin_node(p, NODE_LEAF);
    if (advance(p)->kind == TOKEN_STRING)
        while (accept(p, TOKEN_STRING)) continue;
    node->type = type;
    return end_node(p, node);
}

/* "(" expression ")" | "(" block ")" */
static struct node *parse_parenthesized(struct parser *p) {
    bool has_block = p->token[1].kind == TOKEN_OPEN_BRACE;
    struct node *node = begin_node(p, has_block ? NODE_STATEMENT_EXPRESSION : NODE_GROUP);
    advance(p);
    if (has_block && !p->function) fail(p, "an expression");
    node->u.operand = has_block ? parse_block(p) : parse_expression(p);
    node->type = node->u.operand->type;
    if (has_block) {
        const struct node *value = value_of_block(node->u.operand);
        node->type = value ? value_type(p->arena, value->type) : &type_void;
        node->effects |= VARIES;
    }
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    return end_node(p, node);
}

/* Which choice the compiler takes is not known here, so the type is what the choices agree on. */
static void parse_choice(struct parser *p, struct node *selection, bool is_first) {
    struct node *choice = parse_assignment(p);
    choice->is_choice = true;
    const struct type *a = selection->type;
    const struct type *b = choice->type;
    if (is_first || (called_type(b) && called_type(b)->u.signature->style)) selection->type = b;
    else if (called_type(a) && called_type(a)->u.signature->style) return;
    else if (is_arithmetic(a) && is_arithmetic(b)) selection->type = &type_number;
    else if (a->kind != b->kind || (a->kind == TYPE_RECORD && a->u.record != b->u.record) ||
             (a->base && a->base->kind != b->base->kind))
        selection->type = &type_unknown;
}

static const struct type *parse_type_or_assignment(struct parser *p) {
    return starts_specifiers(p->token) ? parse_type_name(p) : parse_assignment(p)->type;
}

/* "_Generic" "(" assignment {"," (type | "default") ":" assignment} ")"
 * "__builtin_choose_expr" "(" constant "," assignment "," assignment ")" */
static struct node *parse_selection(struct parser *p) {
    struct node *node = begin_node(p, NODE_SELECTION);
    bool is_generic = advance(p)->kind == TOKEN_GENERIC;
    expect(p, TOKEN_OPEN_PAREN, "'('");
    parse_unevaluated(p, parse_type_or_assignment);
    unsigned always_varies = VARIES; /* macros use a selection to be constant when they can */
    for (bool is_first = true; accept(p, TOKEN_COMMA); is_first = false) {
        if (is_generic) {
            if (!accept(p, TOKEN_DEFAULT)) parse_type_name(p);
            expect(p, TOKEN_COLON, "':'");
        }
        parse_choice(p, node, is_first);
        always_varies &= node->last_child->effects;
    }
    node->effects = (node->effects & ~(unsigned)VARIES) | always_varies;
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    return end_node(p, node);
}

/* member-designator = name {"." name | "[" expression "]"} */
static void parse_member_designator(struct parser *p) {
    while (before(p, TOKEN_CLOSE_PAREN)) {
        if (advance(p)->kind != TOKEN_OPEN_BRACKET) continue;
        parse_expression(p);
        expect(p, TOKEN_CLOSE_BRACKET, "']'");
    }
}

/* A builtin that takes types or designators, or does not evaluate its argument. */
static struct node *parse_special_builtin(struct parser *p) {
    struct node *node = begin_node(p, NODE_OPERATION);
    const char *name = advance(p)->name->text;
    bool gives_type =
        is_one_of(name, "__builtin_va_arg __builtin_convertvector __builtin_bit_cast");
    node->type = &type_number;
    expect(p, TOKEN_OPEN_PAREN, "'('");
    do {
        if (!gives_type) parse_unevaluated(p, parse_type_or_assignment);
        else if (starts_specifiers(p->token)) node->type = value_type(p->arena, parse_type_name(p));
        else parse_assignment(p);
        if (is_one_of(name, "__builtin_offsetof")) parse_member_designator(p);
    } while (accept(p, TOKEN_COMMA));
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    return end_node(p, node);
}

/* ("co_task" | "co_begin") "(" assignment ")" */
static struct node *parse_lazy(struct parser *p, enum node_kind kind) {
    struct node *node = begin_node(p, kind);
    advance(p);
    expect(p, TOKEN_OPEN_PAREN, "'('");
    node->u.operand = parse_assignment(p);
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    node->type = &type_pointer;
    if (kind == NODE_BEGIN)
        node->type = derive_type(p->arena, TYPE_POINTER,
                                 derive_type(p->arena, TYPE_ARRAY, node->u.operand->type));
    return end_coax_node(p, node, 0);
}

static struct node *parse_this_scope(struct parser *p) {
    struct node *node = begin_node(p, NODE_THIS_SCOPE);
    advance(p);
    node->type = &type_pointer;
    return end_coax_node(p, node, 0);
}

static struct node *parse_named(struct parser *p) {
    const char *name = p->token->name->text;
    if (!starts_with(name, "__builtin_")) return parse_name(p);
    if (is_one_of(name, "__builtin_choose_expr")) return parse_selection(p);
    if (is_one_of(name, "__builtin_va_arg __builtin_convertvector __builtin_bit_cast "
                        "__builtin_offsetof __builtin_types_compatible_p __builtin_constant_p "
                        "__builtin_classify_type __builtin_has_attribute"))
        return parse_special_builtin(p);
    return parse_name(p);
}

struct node *parse_primary(struct parser *p) {
    switch (p->token->kind) {
    case TOKEN_NAME: return parse_named(p);
    case TOKEN_NUMBER: return parse_leaf(p, &type_number);
    case TOKEN_STRING:
    case TOKEN_FUNCTION_NAME: return parse_leaf(p, &type_string);
    case TOKEN_OPEN_PAREN: return parse_parenthesized(p);
    case TOKEN_GENERIC: return parse_selection(p);
    case TOKEN_CO_TASK: return parse_lazy(p, NODE_TASK);
    case TOKEN_CO_BEGIN: return parse_lazy(p, NODE_BEGIN);
    case TOKEN_CO_THIS_SCOPE: return parse_this_scope(p);
    default: fail(p, "an expression"); return parse_leaf(p, &type_unknown);
    }
}

/* Tells which functions need no depth check: see needs_entry_site in lower.c. */
static void count_direct_call(const struct node *call) {
    struct symbol *callee = named_symbol(call->u.call.callee);
    if (!callee || callee->kind != SYMBOL_FUNCTION) return;
    enum node_kind user = user_of(call)->kind;
    if (user == NODE_AWAIT || user == NODE_SPAWN) callee->harmless_mentions++;
    callee->may_close_cycle |= !callee->is_defined;
}

static struct node *parse_call(struct parser *p, struct node *callee) {
    struct node *node = begin_around(p, NODE_CALL, callee);
    const struct type *function = called_type(callee->type);
    node->u.call.callee = callee;
    node->u.call.function = function;
    if (function) node->type = value_type(p->arena, function->base);
    advance(p);
    for (size_t index = 0; before(p, TOKEN_CLOSE_PAREN); index++) {
        struct node *argument = parse_assignment(p);
        if (function && index < function->u.signature->parameters.count &&
            ungrouped(callee)->kind != NODE_SELECTION)
            argument->converted_to = function->u.signature->parameters.items[index].type;
        if (!accept(p, TOKEN_COMMA)) break;
    }
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    end_node(p, node);
    if (call_style_of(node) == CALL_PLAIN || p->error_at) return node;
    if (p->is_unevaluated) erase_unevaluated(p, node);
    else count_direct_call(node);
    return node;
}

static struct node *parse_index(struct parser *p, struct node *left) {
    struct node *node = begin_around(p, NODE_INDEX, left);
    advance(p);
    struct node *right = parse_expression(p);
    expect(p, TOKEN_CLOSE_BRACKET, "']'");
    node->u.binary.left = left;
    node->u.binary.right = right;
    node->type = pointee_type(left->type->base ? left->type : right->type);
    return end_node(p, node);
}

static struct node *parse_member(struct parser *p, struct node *record) {
    struct node *node = begin_around(p, NODE_MEMBER, record);
    node->u.member.record = record;
    node->u.member.is_arrow = advance(p)->kind == TOKEN_ARROW;
    const struct type *type = node->u.member.is_arrow ? pointee_type(record->type) : record->type;
    const struct token *name = expect(p, TOKEN_NAME, "a member's name");
    const struct member *member = name->name ? find_member(type, name->name) : NULL;
    if (member) {
        node->type = type->is_const ? const_type(p->arena, member->type) : member->type;
        node->u.member.is_bit_field = member->is_bit_field;
    }
    return end_node(p, node);
}

static struct node *parse_postfix_update(struct parser *p, struct node *operand) {
    struct node *node = begin_around(p, NODE_UPDATE, operand);
    advance(p);
    node->u.binary.left = operand;
    node->type = value_type(p->arena, operand->type);
    return end_node(p, node);
}

struct node *parse_postfix(struct parser *p, struct node *operand) {
    for (;;) {
        switch (p->token->kind) {
        case TOKEN_OPEN_PAREN: operand = parse_call(p, operand); break;
        case TOKEN_OPEN_BRACKET: operand = parse_index(p, operand); break;
        case TOKEN_DOT:
        case TOKEN_ARROW: operand = parse_member(p, operand); break;
        case TOKEN_INCREMENT: operand = parse_postfix_update(p, operand); break;
        default: return operand;
        }
    }
}
