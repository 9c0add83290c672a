/* The top level. A declaration that does not parse is an error only if it uses coax; any other is
 * passed over, and is the compiler's to judge. */
#include "translator/diagnostics.h"
#include "translator/parser.h"

static bool mentions_coax(const struct token *first, const struct token *last) {
    for (const struct token *token = first; token <= last; token++)
        if (is_coax_keyword(token)) return true;
    return false;
}

static void parse_old_style_parameters(struct parser *p) {
    while (before(p, TOKEN_OPEN_BRACE)) {
        const struct specifiers *specifiers = parse_specifiers(p);
        do {
            struct declarator declarator = parse_declarator(p, specifiers, NAME_REQUIRED);
            if (!declarator.name) return;
            const struct type *type = adjust_parameter_type(p, declarator.type);
            declare(p, SYMBOL_VARIABLE, declarator.name, type)->type = type;
        } while (accept(p, TOKEN_COMMA));
        expect(p, TOKEN_SEMICOLON, "';'");
    }
}

static void parse_body(struct parser *p, struct function *function, struct signature *signature) {
    p->function = function;
    enter_scope(p, NULL);
    p->function_scope = p->scope;
    bind_symbols(p, signature->declared);
    for (struct symbol *symbol = p->scope->symbols; symbol; symbol = symbol->next_in_scope)
        vector_push(p->arena, &function->locals, symbol);
    if (signature->is_old_style) parse_old_style_parameters(p);

    struct node *declaration = p->open;
    p->open = NULL;
    function->body = parse_block(p);
    p->open = declaration;
    leave_scope(p);
    p->function = NULL;
}

static void parse_definition(struct parser *p, const struct specifiers *specifiers,
                             const struct declarator *declarator) {
    struct symbol *symbol = declare_declarator(p, specifiers, declarator);
    struct signature *signature = declarator->signature;
    struct token *open = p->token;
    if (open->in_system_header && at(p, TOKEN_OPEN_BRACE) &&
        !mentions_coax(specifiers->first, find_closing(open))) {
        skip_brackets(p);
        return;
    }

    struct function *function = arena_new(p->arena, struct function);
    *function = (struct function){.symbol = symbol,
                                  .signature = signature,
                                  .result = value_type(p->arena, declarator->type->base),
                                  .specifiers = specifiers,
                                  .first = specifiers->first,
                                  .name = declarator->name};
    if (signature->style) add_hidden_parameters(p, signature, true);
    parse_body(p, function, signature);
    symbol->is_defined = true;
    if (!p->error_at) vector_push(p->arena, &p->unit->functions, function);
}

static bool at_body(const struct parser *p, const struct specifiers *specifiers,
                    const struct declarator *declarator) {
    if (!declarator->signature || declarator->type->kind != TYPE_FUNCTION || specifiers->is_typedef)
        return false;
    return at(p, TOKEN_OPEN_BRACE) ||
           (declarator->signature->is_old_style && starts_specifiers(p->token));
}

/* external-declaration = declaration | specifiers declarator {declaration} block */
static void parse_external_declaration(struct parser *p) {
    struct node *declaration = begin_node(p, NODE_DECLARATION);
    const struct specifiers *specifiers = declaration->u.specifiers = parse_specifiers(p);
    if (accept(p, TOKEN_ASM) || accept(p, TOKEN_STATIC_ASSERT)) { parse_parenthesized_type(p); }
    bool has_initializer = false;
    while (before(p, TOKEN_SEMICOLON)) {
        struct node *node = begin_node(p, NODE_DECLARATOR);
        struct declarator declarator = parse_declarator(p, specifiers, NAME_REQUIRED);
        if (at_body(p, specifiers, &declarator)) {
            parse_definition(p, specifiers, &declarator);
            return;
        }
        finish_declarator(p, node, specifiers, &declarator);
        has_initializer |= node->u.declarator.initializer != NULL;
        if (!accept(p, TOKEN_COMMA)) break;
    }
    expect(p, TOKEN_SEMICOLON, "';'");
    end_node(p, declaration);
    if (!p->error_at && (has_initializer || (declaration->effects & USES_COAX)))
        vector_push(p->arena, &p->unit->declarations, declaration);
}

/* Where the declaration that begins at `first` seems to end, going by brackets alone. */
static struct token *guess_end(struct token *first) {
    struct token *token = first;
    for (; token->kind != TOKEN_END && token->kind != TOKEN_SEMICOLON; token++) {
        if (!is_opening(token)) continue;
        bool is_body = token->kind == TOKEN_OPEN_BRACE &&
                       (token == first || token[-1].kind == TOKEN_CLOSE_PAREN);
        token = find_closing(token);
        if (is_body || token->kind == TOKEN_END) break;
    }
    return token;
}

static void recover(struct parser *p, struct token *first) {
    struct token *last = guess_end(first);
    while (last < p->error_at) last = guess_end(last + 1);
    if (mentions_coax(first, last)) {
        if (p->expected) report(p->unit, SEVERITY_BAD_C, p->error_at, "expected %s", p->expected);
        else
            report_error(p->unit, p->error_at,
                         "this is nested more than %d levels deep; move a part of it into a "
                         "function of its own",
                         NESTING_MAX);
    }
    p->token = last;
    advance(p);
    p->error_at = NULL;
}

void parse_unit(struct unit *unit) {
    struct parser parser = {.unit = unit, .arena = &unit->arena, .token = unit->tokens};
    struct parser *p = &parser;
    for (p->end = unit->tokens; p->end->kind != TOKEN_END;) p->end++;
    enter_scope(p, NULL);
    declare_builtin_types(p);
    enter_scope(p, NULL); /* the file's own names may hide those */
    while (!at(p, TOKEN_END)) {
        struct token *first = p->token;
        p->open = NULL;
        p->depth = 0;
        parse_external_declaration(p);
        if (p->error_at) recover(p, first);
    }
}
