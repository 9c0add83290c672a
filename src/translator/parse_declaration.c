/* Declarations and their initializers. */
#include "translator/diagnostics.h"
#include "translator/parser.h"

static const char body_attributes[] =
    "target target_clones optimize optnone section no_sanitize no_sanitize_address "
    "no_sanitize_thread no_sanitize_undefined no_instrument_function";

static const char *style_name(unsigned style) {
    static const char *const names[] = {"a plain function", "co_async", "co_generator",
                                        "co_async co_generator"};
    return names[style];
}

static void check_same_style(struct parser *p, const struct symbol *earlier,
                             const struct declarator *declarator) {
    if (!earlier || earlier->kind != SYMBOL_FUNCTION) return;
    unsigned before = earlier->type->u.signature->style;
    unsigned now = declarator->type->u.signature->style;
    if (before == now) return;
    report_error(p->unit, declarator->name, "'%s' is declared here as %s, but earlier as %s",
                 earlier->name->text, style_name(now), style_name(before));
    report_note(p->unit, earlier->token,
                "the keywords are part of the type: give both declarations the same ones");
}

static struct symbol *declare_function(struct parser *p, const struct specifiers *specifiers,
                                       const struct declarator *declarator) {
    struct symbol *earlier = declarator->name->name->visible[NAMESPACE_ORDINARY];
    check_same_style(p, earlier, declarator);
    struct symbol *symbol = declare(p, SYMBOL_FUNCTION, declarator->name, declarator->type);
    if (!symbol->type->u.signature->parameters.count) symbol->type = declarator->type;
    symbol->has_linkage = true;
    symbol->is_static |= specifiers->is_static;
    symbol->is_noreturn |= find_attribute(declarator->attributes, "noreturn Noreturn") != NULL;
    symbol->has_body_attribute |= find_attribute(declarator->attributes, body_attributes) != NULL;
    symbol->harmless_mentions++;
    symbol->declarations++;
    /* The real main is generated. */
    if (declarator->type->u.signature->style && is_one_of(symbol->name->text, "main"))
        symbol->spelling = "main__coax_body";

    return symbol;
}

static struct symbol *declare_variable(struct parser *p, const struct specifiers *specifiers,
                                       const struct declarator *declarator) {
    struct symbol *symbol = declare(p, SYMBOL_VARIABLE, declarator->name, declarator->type);
    symbol->type = declarator->type;
    symbol->has_linkage = specifiers->is_extern || !symbol->block;
    symbol->is_automatic = symbol->block && !specifiers->is_static && !specifiers->is_extern;
    symbol->is_in_register = declarator->has_asm_label;
    if (p->function && specifiers->is_static) p->function->has_single_copy_parts = true;

    const struct attribute *cleanup = find_attribute(declarator->attributes, "cleanup");
    if (cleanup && cleanup->last > cleanup->first && symbol->is_automatic) {
        symbol->cleanup = cleanup->last - 1;
        if (symbol->cleanup->symbol) symbol->cleanup->symbol->is_cleanup = true;
        p->open->effects |= JUMPS;
    }
    return symbol;
}

struct symbol *declare_declarator(struct parser *p, const struct specifiers *specifiers,
                                  const struct declarator *declarator) {
    if (!declarator->name) return NULL;
    if (specifiers->is_typedef) {
        struct symbol *symbol = declare(p, SYMBOL_TYPEDEF, declarator->name, declarator->type);
        symbol->type = declarator->type;
        return symbol;
    }
    if (declarator->type->kind == TYPE_FUNCTION) return declare_function(p, specifiers, declarator);
    if (!specifiers->constexpr_keyword) return declare_variable(p, specifiers, declarator);

    /* Static, it keeps its value when a resumption jumps past it. */
    if (can_suspend(p->function) && !specifiers->is_static) {
        specifiers->constexpr_keyword->replacement = "static constexpr";
        p->function->has_single_copy_parts = true;
    }
    return declare(p, SYMBOL_CONSTANT, declarator->name, declarator->type);
}

/* The part of an aggregate that the next value of its initializer list goes to. It is followed only
 * so that function pointers can be checked, and is given up where braces are left out. */
struct initializer_cursor {
    const struct type *whole;
    const struct member *member;
    bool is_lost;
};

static const struct type *current_part(const struct initializer_cursor *cursor) {
    if (cursor->is_lost) return &type_unknown;
    if (cursor->whole->kind == TYPE_ARRAY) return cursor->whole->base;
    if (cursor->whole->kind != TYPE_RECORD) return cursor->whole;
    return cursor->member ? cursor->member->type : &type_unknown;
}

/* designator = "." name | "[" constant ["..." constant] "]" | name ":" */
static const struct type *parse_designation(struct parser *p, struct initializer_cursor *cursor) {
    const struct type *type = cursor->whole;
    unsigned count = 0;
    for (;; count++) {
        bool is_old_style = !count && at(p, TOKEN_NAME) && p->token[1].kind == TOKEN_COLON;
        if (is_old_style || accept(p, TOKEN_DOT)) {
            cursor->member = find_member(type, expect(p, TOKEN_NAME, "a member's name")->name);
            type = cursor->member ? cursor->member->type : &type_unknown;
            if (is_old_style) advance(p);
        } else if (accept(p, TOKEN_OPEN_BRACKET)) {
            do parse_conditional(p);
            while (accept(p, TOKEN_ELLIPSIS));
            expect(p, TOKEN_CLOSE_BRACKET, "']'");
            type = pointee_type(type);
        } else {
            break;
        }
    }
    if (!count) return current_part(cursor);
    accept(p, TOKEN_ASSIGN);
    cursor->is_lost = count > 1;
    return type;
}

/* initializer = assignment | "{" [[designation] initializer {"," ...} [","]] "}" */
struct node *parse_initializer(struct parser *p, const struct type *type) {
    if (!at(p, TOKEN_OPEN_BRACE)) {
        struct node *value = parse_assignment(p);
        value->converted_to = type;
        return value;
    }
    struct node *list = begin_node(p, NODE_INITIALIZER_LIST);
    struct initializer_cursor cursor = {.whole = type};
    if (type->kind == TYPE_RECORD) cursor.member = type->u.record->members;
    advance(p);
    while (before(p, TOKEN_CLOSE_BRACE)) {
        const struct type *part = parse_designation(p, &cursor);
        const struct node *value = parse_initializer(p, part);
        bool is_aggregate = part->kind == TYPE_ARRAY || part->kind == TYPE_RECORD;
        if (is_aggregate && value->kind != NODE_INITIALIZER_LIST && value->type->kind != part->kind)
            cursor.is_lost = true;
        if (cursor.member) cursor.member = cursor.member->next;
        if (!accept(p, TOKEN_COMMA)) break;
    }
    expect(p, TOKEN_CLOSE_BRACE, "'}'");
    return end_node(p, list);
}

void infer_type(struct parser *p, struct symbol *symbol, const struct specifiers *specifiers,
                const struct node *initializer) {
    struct type *type = copy_type(p->arena, value_type(p->arena, initializer->type));
    type->is_const = specifiers->is_const;
    symbol->type = type;
}

void finish_declarator(struct parser *p, struct node *node, const struct specifiers *specifiers,
                       const struct declarator *declarator) {
    /* A variable whose type is inferred is not in scope in its own initializer. */
    struct symbol *symbol = specifiers->type ? declare_declarator(p, specifiers, declarator) : NULL;
    if (symbol) {
        symbol->node = node;
        symbol->bounds = declarator->bounds;
        symbol->type_first = node->first;
        symbol->type_last = p->token - 1;
    }
    bool wanted = p->wants_constant;
    p->wants_constant |= specifiers->is_static;
    if (accept(p, TOKEN_ASSIGN))
        node->u.declarator.initializer = parse_initializer(p, declarator->type);
    p->wants_constant = wanted;
    if (!specifiers->type && (symbol = declare_declarator(p, specifiers, declarator))) {
        symbol->node = node;
        if (node->u.declarator.initializer && symbol->kind == SYMBOL_VARIABLE)
            infer_type(p, symbol, specifiers, node->u.declarator.initializer);
    }
    node->u.declarator.symbol = symbol;
    node->u.declarator.attributes = declarator->attributes;
    end_node(p, node);
}

bool starts_declaration(const struct parser *p) {
    const struct token *token = p->token;
    while (token->kind == TOKEN_EXTENSION) token++;
    if (token->kind == TOKEN_NAME && token[1].kind == TOKEN_NAME) return true;
    return starts_specifiers(token) || at_attributes(token);
}

/* It may use the variables around it, which may be renamed. */
static void skip_nested_body(struct parser *p) {
    struct token *token = p->token;
    for (skip_brackets(p); token < p->token; token++) {
        struct symbol *outer =
            token->kind == TOKEN_NAME ? token->name->visible[NAMESPACE_ORDINARY] : NULL;
        bool is_member = token[-1].kind == TOKEN_DOT || token[-1].kind == TOKEN_ARROW;
        if (outer && outer->defer_before && !is_member) token->symbol = outer;
    }
}

/* declaration = specifiers [declarator ["=" initializer] {"," ...}] ";" */
struct node *parse_declaration(struct parser *p, enum token_kind terminator) {
    struct node *declaration = begin_node(p, NODE_DECLARATION);
    const struct specifiers *specifiers = declaration->u.specifiers = parse_specifiers(p);
    while (before(p, terminator)) {
        struct node *node = begin_node(p, NODE_DECLARATOR);
        struct declarator declarator = parse_declarator(p, specifiers, NAME_REQUIRED);
        finish_declarator(p, node, specifiers, &declarator);
        if (declarator.type->kind == TYPE_FUNCTION && at(p, TOKEN_OPEN_BRACE)) {
            declaration->kind = NODE_NESTED_FUNCTION;
            skip_nested_body(p);
            return end_node(p, declaration);
        }
        if (terminator == TOKEN_COMMA || !accept(p, TOKEN_COMMA)) break;
    }
    expect(p, terminator, terminator == TOKEN_COMMA ? "','" : "';'");
    return end_node(p, declaration);
}
