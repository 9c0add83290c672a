/* Statements. A label is a statement of its own, and the body of an if or a loop is always a block,
 * as C11 6.8.4 and 6.8.5 say it is, whether or not it has braces. */
#include "translator/parser.h"

static struct node *parse_statement(struct parser *p);

/* "{" {statement} "}" */
struct node *parse_block(struct parser *p) {
    struct node *block = begin_node(p, NODE_BLOCK);
    block->u.block.has_braces = true;
    enter_scope(p, block);
    expect(p, TOKEN_OPEN_BRACE, "'{'");
    while (before(p, TOKEN_CLOSE_BRACE)) parse_statement(p);
    expect(p, TOKEN_CLOSE_BRACE, "'}'");
    leave_scope(p);
    return end_node(p, block);
}

static struct node *parse_substatement(struct parser *p) {
    if (at(p, TOKEN_OPEN_BRACE)) return parse_block(p);
    struct node *block = begin_node(p, NODE_BLOCK);
    enter_scope(p, block);
    enum node_kind kind;
    do kind = parse_statement(p)->kind;
    while (kind == NODE_LABEL || kind == NODE_CASE);
    leave_scope(p);
    return end_node(p, block);
}

static struct node *parse_condition(struct parser *p) {
    expect(p, TOKEN_OPEN_PAREN, "'('");
    struct node *condition = parse_expression(p);
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    return condition;
}

static struct node *end_with_semicolon(struct parser *p, struct node *node) {
    expect(p, TOKEN_SEMICOLON, "';'");
    return end_node(p, node);
}

static struct node *parse_if(struct parser *p) {
    struct node *node = begin_node(p, NODE_IF);
    advance(p);
    node->u.branch.condition = parse_condition(p);
    node->u.branch.then = parse_substatement(p);
    if (accept(p, TOKEN_ELSE)) node->u.branch.otherwise = parse_substatement(p);
    return end_node(p, node);
}

static void parse_loop_body(struct parser *p, struct node *node) {
    struct parser outer = *p;
    p->break_target = node;
    if (node->kind == NODE_SWITCH) p->switch_statement = node;
    else p->continue_target = node;
    node->u.loop.body = parse_substatement(p);
    p->break_target = outer.break_target;
    p->continue_target = outer.continue_target;
    p->switch_statement = outer.switch_statement;
}

/* ("while" | "switch") "(" expression ")" statement */
static struct node *parse_while_or_switch(struct parser *p, enum node_kind kind) {
    struct node *node = begin_node(p, kind);
    advance(p);
    node->u.loop.condition = parse_condition(p);
    parse_loop_body(p, node);
    return end_node(p, node);
}

static struct node *parse_do(struct parser *p) {
    struct node *node = begin_node(p, NODE_DO);
    advance(p);
    parse_loop_body(p, node);
    expect(p, TOKEN_WHILE, "'while'");
    node->u.loop.condition = parse_condition(p);
    return end_with_semicolon(p, node);
}

static struct node *parse_expression_statement(struct parser *p) {
    struct node *node = begin_node(p, at(p, TOKEN_SEMICOLON) ? NODE_INERT : NODE_EXPRESSION);
    if (node->kind == NODE_EXPRESSION) node->u.operand = parse_expression(p);
    return end_with_semicolon(p, node);
}

/* "for" "(" (declaration | [expression] ";") [expression] ";" [expression] ")" statement */
static struct node *parse_for(struct parser *p) {
    struct node *node = begin_node(p, NODE_FOR);
    advance(p);
    enter_scope(p, node);
    expect(p, TOKEN_OPEN_PAREN, "'('");
    node->u.loop.init = starts_declaration(p) ? parse_declaration(p, TOKEN_SEMICOLON)
                                              : parse_expression_statement(p);
    if (!at(p, TOKEN_SEMICOLON)) node->u.loop.condition = parse_expression(p);
    expect(p, TOKEN_SEMICOLON, "';'");
    if (!at(p, TOKEN_CLOSE_PAREN)) node->u.loop.step = parse_expression(p);
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    parse_loop_body(p, node);
    leave_scope(p);
    return end_node(p, node);
}

/* ["co_try"] "co_for" "(" declaration "," call ["," status] ")" statement */
static struct node *parse_generator_loop(struct parser *p) {
    struct node *node = begin_node(p, NODE_GENERATOR_LOOP);
    node->u.loop.propagates = accept(p, TOKEN_CO_TRY);
    advance(p);
    expect(p, TOKEN_OPEN_PAREN, "'('");
    if (!starts_declaration(p)) fail(p, "the declaration of the loop's variable");
    enter_scope(p, node);
    struct node *declaration = node->u.loop.init = parse_declaration(p, TOKEN_COMMA);
    if (!declaration->last_child || declaration->last_child->kind != NODE_DECLARATOR)
        fail(p, "the name of the loop's variable");

    /* The variable is not in scope in the call: co_for (int n, count_to(n)) takes the outer n. */
    struct symbol *declared = leave_scope(p);
    node->u.loop.condition = parse_assignment(p);
    if (declared && declared->kind == SYMBOL_VARIABLE && !declaration->u.specifiers->type)
        infer_type(p, declared, declaration->u.specifiers, node->u.loop.condition);
    if (accept(p, TOKEN_COMMA)) node->u.loop.step = parse_assignment(p);
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    enter_scope(p, node);
    bind_symbols(p, declared);
    parse_loop_body(p, node);
    leave_scope(p);
    bool awaits = call_style_of(ungrouped(node->u.loop.condition)) & CALL_ASYNC;
    return end_coax_node(p, node, JUMPS | (awaits ? SUSPENDS : 0));
}

/* A jump out of a statement expression may have defers to run, so that expression is lowered. */
static struct node *end_jump(struct parser *p, struct node *node, const struct node *target) {
    node->effects |= JUMPS;
    for (struct node *outer = node; outer && outer != target; outer = outer->parent)
        if (outer->kind == NODE_STATEMENT_EXPRESSION && !outer->is_unevaluated)
            outer->effects |= NEEDS_HOISTING;
    return end_with_semicolon(p, node);
}

static struct node *parse_break_or_continue(struct parser *p, enum node_kind kind,
                                            struct node *target) {
    struct node *node = begin_node(p, kind);
    if (!target) fail(p, "a loop around this statement");
    advance(p);
    node->u.target = target;
    return end_jump(p, node, target);
}

static struct node *parse_return(struct parser *p) {
    struct node *node = begin_node(p, NODE_RETURN);
    advance(p);
    if (!at(p, TOKEN_SEMICOLON)) {
        node->u.operand = parse_expression(p);
        node->u.operand->converted_to = p->function->result;
    }
    return end_jump(p, node, NULL);
}

static void parse_jump_label(struct parser *p, const struct node *from) {
    struct token *label = expect(p, TOKEN_NAME, "a label");
    if (!resolve_label(p, label)) return;
    label->symbol->last_goto = label;
    vector_push(p->arena, &p->function->jumps, ((struct jump){.from = from, .label = label}));
}

static struct node *parse_goto(struct parser *p) {
    struct node *node = begin_node(p, NODE_GOTO);
    advance(p);
    if (accept(p, TOKEN_STAR)) {
        node->kind = NODE_COMPUTED_GOTO;
        node->u.operand = parse_expression(p);
    } else {
        parse_jump_label(p, node);
    }
    return end_jump(p, node, NULL);
}

/* name ":" {"__attribute__" ...} */
static struct node *parse_label(struct parser *p) {
    struct node *node = begin_node(p, NODE_LABEL);
    struct symbol *label = resolve_label(p, p->token);
    if (label && label->node) fail(p, "a label that is not defined yet");
    if (label) label->node = node;
    advance(p);
    advance(p);
    while (accept(p, TOKEN_ATTRIBUTE)) skip_brackets(p);
    node->effects |= JUMPS;
    return end_node(p, node);
}

/* ("case" constant ["..." constant] | "default") ":" */
static struct node *parse_case(struct parser *p) {
    struct node *node = begin_node(p, NODE_CASE);
    if (!p->switch_statement) fail(p, "a switch around this label");
    if (advance(p)->kind == TOKEN_CASE) {
        do parse_constant(p);
        while (accept(p, TOKEN_ELLIPSIS));
    } else if (p->switch_statement) {
        p->switch_statement->u.loop.has_default = true;
    }
    expect(p, TOKEN_COLON, "':'");
    node->u.target = p->switch_statement;
    node->effects |= JUMPS;
    vector_push(p->arena, &p->function->jumps,
                ((struct jump){.from = p->switch_statement, .case_label = node}));
    return end_node(p, node);
}

/* "__label__" name {"," name} ";" */
static struct node *parse_local_labels(struct parser *p) {
    struct node *node = begin_node(p, NODE_LOCAL_LABELS);
    advance(p);
    do {
        struct token *name = expect(p, TOKEN_NAME, "a label");
        if (name->name) declare(p, SYMBOL_LABEL, name, &type_unknown);
    } while (accept(p, TOKEN_COMMA));
    return end_with_semicolon(p, node);
}

/* "asm" {qualifier} "(" template {":" operands} ")" ";". The fourth list holds labels. */
static struct node *parse_asm(struct parser *p) {
    enum { LABELS_SECTION = 4 };
    struct node *node = begin_node(p, NODE_ASM);
    p->function->has_single_copy_parts = true;
    while (before(p, TOKEN_OPEN_PAREN)) advance(p);
    advance(p);
    unsigned section = 0;
    while (before(p, TOKEN_CLOSE_PAREN)) {
        if (at(p, TOKEN_OPEN_PAREN)) parse_condition(p);
        else if (at(p, TOKEN_NAME) && section == LABELS_SECTION) parse_jump_label(p, node);
        else section += advance(p)->kind == TOKEN_COLON;
    }
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    return section == LABELS_SECTION ? end_jump(p, node, NULL) : end_with_semicolon(p, node);
}

static struct node *parse_static_assert(struct parser *p) {
    struct node *node = begin_node(p, NODE_INERT);
    accept(p, TOKEN_EXTENSION);
    advance(p);
    parse_parenthesized_type(p);
    return end_with_semicolon(p, node);
}

/* "co_defer" statement */
static struct node *parse_defer(struct parser *p) {
    struct node *node = begin_node(p, NODE_DEFER);
    node->parent->u.block.last_defer = node;
    advance(p);
    node->u.operand = parse_substatement(p);
    return end_coax_node(p, node, JUMPS);
}

/* ("co_scope" | "co_shield" | "co_parallel" | "co_race" "(" e ")") statement
 * "co_timeout" "(" e ")" statement ["else" statement] */
static struct node *parse_scope(struct parser *p) {
    struct node *node = begin_node(p, NODE_SCOPE);
    enum token_kind keyword = advance(p)->kind;
    if (keyword == TOKEN_CO_TIMEOUT || keyword == TOKEN_CO_RACE)
        node->u.scope.argument = parse_condition(p);
    node->u.scope.body = parse_substatement(p);
    node->u.scope.body->effects |= SUSPENDS; /* the wait for its children is inside it */
    if (keyword == TOKEN_CO_TIMEOUT && accept(p, TOKEN_ELSE))
        node->u.scope.otherwise = parse_substatement(p);
    return end_coax_node(p, node, JUMPS | SUSPENDS);
}

/* "co_offload" statement */
static struct node *parse_offload(struct parser *p) {
    struct node *node = begin_node(p, NODE_OFFLOAD);
    advance(p);
    node->u.operand = parse_substatement(p);
    return end_coax_node(p, node, JUMPS | SUSPENDS);
}

/* "co_yield" expression ";" */
static struct node *parse_yield(struct parser *p) {
    struct node *node = begin_node(p, NODE_YIELD);
    advance(p);
    node->u.operand = parse_expression(p);
    node->u.operand->converted_to = p->function->result;
    expect(p, TOKEN_SEMICOLON, "';'");
    return end_coax_node(p, node, JUMPS | SUSPENDS);
}

/* Attributes may begin a declaration, or stand before a statement, which they do not change. */
static bool at_statement_attributes(const struct parser *p) {
    const struct token *token = skip_attributes(p->token);
    return token != p->token && token->kind != TOKEN_SEMICOLON && !starts_specifiers(token);
}

static struct node *parse_other_statement(struct parser *p) {
    if (at(p, TOKEN_NAME) && p->token[1].kind == TOKEN_COLON) return parse_label(p);
    if (at(p, TOKEN_CO_TRY) && p->token[1].kind == TOKEN_CO_FOR) return parse_generator_loop(p);
    if (at(p, TOKEN_EXTENSION) && p->token[1].kind == TOKEN_STATIC_ASSERT)
        return parse_static_assert(p);
    if (at_statement_attributes(p)) {
        parse_attributes(p, NULL);
        return parse_statement(p);
    }
    return starts_declaration(p) ? parse_declaration(p, TOKEN_SEMICOLON)
                                 : parse_expression_statement(p);
}

static struct node *parse_statement(struct parser *p) {
    switch (p->token->kind) {
    case TOKEN_OPEN_BRACE: return parse_block(p);
    case TOKEN_IF: return parse_if(p);
    case TOKEN_SWITCH: return parse_while_or_switch(p, NODE_SWITCH);
    case TOKEN_WHILE: return parse_while_or_switch(p, NODE_WHILE);
    case TOKEN_DO: return parse_do(p);
    case TOKEN_FOR: return parse_for(p);
    case TOKEN_CASE:
    case TOKEN_DEFAULT: return parse_case(p);
    case TOKEN_GOTO: return parse_goto(p);
    case TOKEN_BREAK: return parse_break_or_continue(p, NODE_BREAK, p->break_target);
    case TOKEN_CONTINUE: return parse_break_or_continue(p, NODE_CONTINUE, p->continue_target);
    case TOKEN_RETURN: return parse_return(p);
    case TOKEN_ASM: return parse_asm(p);
    case TOKEN_LOCAL_LABEL: return parse_local_labels(p);
    case TOKEN_STATIC_ASSERT: return parse_static_assert(p);
    case TOKEN_CO_DEFER: return parse_defer(p);
    case TOKEN_CO_SCOPE:
    case TOKEN_CO_SHIELD:
    case TOKEN_CO_PARALLEL:
    case TOKEN_CO_TIMEOUT:
    case TOKEN_CO_RACE: return parse_scope(p);
    case TOKEN_CO_OFFLOAD: return parse_offload(p);
    case TOKEN_CO_YIELD: return parse_yield(p);
    case TOKEN_CO_FOR: return parse_generator_loop(p);
    default: return parse_other_statement(p);
    }
}
