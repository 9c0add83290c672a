/* Operators. A run of binary operators of one precedence becomes one node, so that long sums and
 * comma lists do not make the tree deep. */
#include "translator/parser.h"

const struct type *parse_unevaluated(struct parser *p,
                                     const struct type *(*rule)(struct parser *p)) {
    bool was_unevaluated = p->is_unevaluated;
    p->is_unevaluated = true;
    struct node *node = begin_node(p, NODE_UNEVALUATED);
    node->type = rule(p);
    if (node->type->kind == TYPE_ARRAY && node->type->is_variably_modified) node->effects |= VARIES;
    else node->effects &= ~(unsigned)VARIES;
    p->is_unevaluated = was_unevaluated;
    return end_node(p, node)->type;
}

const struct type *parse_type_or_expression(struct parser *p) {
    return starts_specifiers(p->token) ? parse_type_name(p) : parse_expression(p)->type;
}

static bool at_parenthesized_type(const struct parser *p) {
    return at(p, TOKEN_OPEN_PAREN) && starts_specifiers(p->token + 1);
}

/* After "(" type ")", a brace makes it a compound literal. */
static bool at_compound_literal(const struct parser *p) {
    const struct token *close = find_closing(p->token);
    return close->kind != TOKEN_END && close[1].kind == TOKEN_OPEN_BRACE;
}

static const struct type *parse_sizeof_operand(struct parser *p) {
    if (!at_parenthesized_type(p) || at_compound_literal(p)) return parse_cast(p)->type;
    advance(p);
    const struct type *type = parse_type_name(p);
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    return type;
}

static struct node *parse_sizeof(struct parser *p) {
    static const struct type size_type = {.kind = TYPE_UNSIGNED};
    struct node *node = begin_node(p, NODE_OPERATION);
    advance(p);
    parse_unevaluated(p, parse_sizeof_operand);
    node->type = &size_type;
    return end_node(p, node);
}

/* label-address = "&&" name */
static struct node *parse_label_address(struct parser *p) {
    struct node *node = begin_node(p, NODE_LEAF);
    advance(p);
    struct token *label = expect(p, TOKEN_NAME, "a label");
    if (resolve_label(p, label)) vector_push(p->arena, &p->function->label_addresses, label);
    node->type = &type_pointer;
    return end_node(p, node);
}

static const struct type *arithmetic_result(const struct type *operand) {
    return operand->kind == TYPE_VECTOR || operand->kind == TYPE_UNKNOWN ? operand : &type_number;
}

static const struct type *prefix_type(struct parser *p, enum node_kind kind,
                                      const struct type *operand) {
    switch (kind) {
    case NODE_ADDRESS: return derive_type(p->arena, TYPE_POINTER, operand);
    case NODE_DEREFERENCE: return pointee_type(operand);
    case NODE_GROUP: return operand;
    case NODE_COMPLEX_PART: return &type_number;
    case NODE_OPERATION: return value_type(p->arena, arithmetic_result(operand));
    default: return value_type(p->arena, operand);
    }
}

/* prefix = operator cast. coax's own operators bind the same way. */
static struct node *parse_prefix(struct parser *p, enum node_kind kind) {
    struct node *node = begin_node(p, kind);
    advance(p);
    struct node *operand = parse_cast(p);
    if (kind == NODE_UPDATE) node->u.binary.left = operand;
    else node->u.operand = operand;
    node->type = prefix_type(p, kind, operand->type);
    if (kind == NODE_AWAIT || kind == NODE_SPAWN) return end_coax_node(p, node, SUSPENDS);
    if (kind == NODE_TRY) return end_coax_node(p, node, JUMPS);
    return end_node(p, node);
}

/* "(" type ")" (cast | initializer-list {postfix}) */
static struct node *parse_after_type(struct parser *p) {
    struct node *node = begin_node(p, NODE_CAST);
    advance(p);
    bool is_static = at(p, TOKEN_STATIC); /* C23 */
    node->type = parse_type_name(p);
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    if (!at(p, TOKEN_OPEN_BRACE)) {
        node->u.operand = parse_cast(p);
        node->type = value_type(p->arena, node->type);
        return end_node(p, node);
    }
    node->kind = is_static ? NODE_OPERATION : NODE_COMPOUND_LITERAL;
    if (is_static && p->function) p->function->has_single_copy_parts = true;
    parse_initializer(p, node->type);
    return parse_postfix(p, end_node(p, node));
}

struct node *parse_cast(struct parser *p) {
    switch (p->token->kind) {
    case TOKEN_SIZEOF: return parse_sizeof(p);
    case TOKEN_AND: return parse_label_address(p);
    case TOKEN_AMPERSAND: return parse_prefix(p, NODE_ADDRESS);
    case TOKEN_STAR: return parse_prefix(p, NODE_DEREFERENCE);
    case TOKEN_INCREMENT: return parse_prefix(p, NODE_UPDATE);
    case TOKEN_ADD:
    case TOKEN_NOT: return parse_prefix(p, NODE_OPERATION);
    case TOKEN_EXTENSION: return parse_prefix(p, NODE_GROUP);
    case TOKEN_COMPLEX_PART: return parse_prefix(p, NODE_COMPLEX_PART);
    case TOKEN_CO_AWAIT: return parse_prefix(p, NODE_AWAIT);
    case TOKEN_CO_TRY: return parse_prefix(p, NODE_TRY);
    case TOKEN_CO_SPAWN: return parse_prefix(p, NODE_SPAWN);
    default:
        return at_parenthesized_type(p) ? parse_after_type(p) : parse_postfix(p, parse_primary(p));
    }
}

/* Operators whose relative precedence changes neither types nor sequencing share a level. */
enum precedence { NOT_BINARY, LOGICAL_OR, LOGICAL_AND, BITWISE, COMPARISON, SHIFT, SUM, PRODUCT };

static enum precedence precedence_of(const struct token *token) {
    switch (token->kind) {
    case TOKEN_OR: return LOGICAL_OR;
    case TOKEN_AND: return LOGICAL_AND;
    case TOKEN_AMPERSAND:
    case TOKEN_BIT_OPERATOR: return BITWISE;
    case TOKEN_COMPARE: return COMPARISON;
    case TOKEN_SHIFT: return SHIFT;
    case TOKEN_ADD: return SUM;
    case TOKEN_STAR:
    case TOKEN_DIVIDE: return PRODUCT;
    default: return NOT_BINARY;
    }
}

static const struct type *binary_type(struct parser *p, enum precedence precedence,
                                      const struct type *left, const struct type *right) {
    left = value_type(p->arena, left);
    right = value_type(p->arena, right);
    bool left_points = left->kind == TYPE_POINTER;
    bool right_points = right->kind == TYPE_POINTER;
    if (precedence == SUM && left_points != right_points) return left_points ? left : right;
    if (precedence <= LOGICAL_AND) return &type_number;
    return arithmetic_result(arithmetic_result(left) == &type_number ? right : left);
}

static struct node *parse_binary(struct parser *p, enum precedence lowest) {
    struct node *left = parse_cast(p);
    for (enum precedence level; (level = precedence_of(p->token)) >= lowest;) {
        struct node *node =
            begin_around(p, level <= LOGICAL_AND ? NODE_LOGICAL : NODE_OPERATION, left);
        node->type = left->type;
        while (precedence_of(p->token) == level) {
            advance(p);
            node->type = binary_type(p, level, node->type, parse_binary(p, level + 1)->type);
        }
        left = end_node(p, node);
    }
    return left;
}

/* The arm that says more: a null pointer constant or a void pointer takes the other's type. */
static const struct type *conditional_type(struct parser *p, const struct type *a,
                                           const struct type *b) {
    a = value_type(p->arena, a);
    b = value_type(p->arena, b);
    if (a->kind == TYPE_VOID || b->kind == TYPE_VOID) return &type_void;
    if (a->kind == TYPE_POINTER && (b->kind != TYPE_POINTER || a->base->kind != TYPE_VOID))
        return a;
    if (b->kind == TYPE_POINTER || !is_scalar(b)) return b;
    return is_scalar(a) ? &type_number : a;
}

/* conditional = binary ["?" [expression] ":" conditional] */
struct node *parse_conditional(struct parser *p) {
    struct node *condition = parse_binary(p, LOGICAL_OR);
    if (!at(p, TOKEN_QUESTION)) return condition;
    struct node *node = begin_around(p, NODE_CONDITIONAL, condition);
    advance(p);
    struct node *then = at(p, TOKEN_COLON) ? NULL : parse_expression(p);
    expect(p, TOKEN_COLON, "':'");
    struct node *otherwise = parse_conditional(p);
    node->u.branch.condition = condition;
    node->u.branch.then = then;
    node->u.branch.otherwise = otherwise;
    node->type = conditional_type(p, (then ? then : condition)->type, otherwise->type);
    return end_node(p, node);
}

struct node *parse_constant(struct parser *p) {
    bool wanted = p->wants_constant;
    p->wants_constant = true;
    struct node *node = parse_conditional(p);
    p->wants_constant = wanted;
    return node;
}

/* assignment = conditional [assignment-operator assignment] */
struct node *parse_assignment(struct parser *p) {
    struct node *left = parse_conditional(p);
    if (!at(p, TOKEN_ASSIGN) && !at(p, TOKEN_COMPOUND_ASSIGN)) return left;
    struct node *node = begin_around(p, at(p, TOKEN_ASSIGN) ? NODE_ASSIGN : NODE_UPDATE, left);
    advance(p);
    node->u.binary.left = left;
    node->u.binary.right = parse_assignment(p);
    node->u.binary.right->converted_to = left->type;
    node->type = value_type(p->arena, left->type);
    return end_node(p, node);
}

/* expression = assignment {"," assignment} */
struct node *parse_expression(struct parser *p) {
    struct node *first = parse_assignment(p);
    if (!at(p, TOKEN_COMMA)) return first;
    struct node *node = begin_around(p, NODE_COMMA, first);
    while (accept(p, TOKEN_COMMA)) node->type = value_type(p->arena, parse_assignment(p)->type);
    return end_node(p, node);
}
