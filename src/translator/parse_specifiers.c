/* Declaration specifiers, with the structs, enums and attributes that can stand among them. */
#include "translator/parser.h"

#include <string.h>

bool at_attributes(const struct token *token) {
    if (token->kind == TOKEN_OPEN_BRACKET) return token[1].kind == TOKEN_OPEN_BRACKET;
    return token->kind == TOKEN_ATTRIBUTE;
}

struct token *skip_attributes(struct token *token) {
    while (at_attributes(token)) {
        token = find_closing(token + (token->kind == TOKEN_ATTRIBUTE));
        token += token->kind != TOKEN_END;
    }
    return token;
}

static struct attribute *new_attribute(struct parser *p, struct token *first, const char *name,
                                       struct attribute *next) {
    struct attribute *attribute = arena_new(p->arena, struct attribute);
    name += strspn(name, "_");
    size_t length = strlen(name);
    while (length && name[length - 1] == '_') length--;
    *attribute = (struct attribute){arena_copy(p->arena, name, length), first, first, next};
    return attribute;
}

/* attribute = [name "::"] name ["(" tokens ")"] */
static struct attribute *parse_attribute(struct parser *p, struct attribute *list) {
    struct token *first = p->token;
    struct token *name = advance(p);
    if (accept(p, TOKEN_COLON)) {
        expect(p, TOKEN_COLON, "'::'");
        name = advance(p);
    }
    if (!name->name) {
        fail(p, "an attribute");
        return list;
    }
    struct attribute *attribute = new_attribute(p, first, name->name->text, list);
    if (at(p, TOKEN_OPEN_PAREN) && is_one_of(attribute->name, "aligned vector_size cleanup") &&
        p->token[1].kind != TOKEN_CLOSE_PAREN) {
        advance(p);
        parse_unevaluated(p, parse_type_or_expression); /* it may name something that is renamed */
        expect(p, TOKEN_CLOSE_PAREN, "')'");
    } else if (at(p, TOKEN_OPEN_PAREN)) {
        skip_brackets(p);
    }
    attribute->last = p->token - 1;
    return attribute;
}

/* attributes = {"__attribute__" "((" list "))" | "[[" list "]]"} */
struct attribute *parse_attributes(struct parser *p, struct attribute *list) {
    while (at_attributes(p->token)) {
        bool is_gnu = accept(p, TOKEN_ATTRIBUTE);
        enum token_kind closer = is_gnu ? TOKEN_CLOSE_PAREN : TOKEN_CLOSE_BRACKET;
        for (int i = 0; i < 2; i++)
            expect(p, is_gnu ? TOKEN_OPEN_PAREN : TOKEN_OPEN_BRACKET, "'('");
        while (before(p, closer))
            if (!accept(p, TOKEN_COMMA)) list = parse_attribute(p, list);
        for (int i = 0; i < 2; i++) expect(p, closer, "the end of the attribute");
    }
    return list;
}

const struct attribute *find_attribute(const struct attribute *list, const char *names) {
    while (list && !is_one_of(list->name, names)) list = list->next;
    return list;
}

bool starts_specifiers(const struct token *token) {
    return (token->kind >= TOKEN_TYPEDEF && token->kind <= TOKEN_CO_GENERATOR) || names_type(token);
}

static struct member **add_member(struct parser *p, struct record *record, struct member **tail,
                                  struct member member) {
    *tail = arena_new(p->arena, struct member);
    **tail = member;
    record->has_array |= may_hold_array(member.type);
    return &(*tail)->next;
}

/* member-declaration = specifiers [[declarator] [":" width] {"," ...}] ";" */
static struct member **parse_member(struct parser *p, struct record *record, struct member **tail) {
    const struct specifiers *specifiers = parse_specifiers(p);
    if (at(p, TOKEN_SEMICOLON) && specifiers->is_tagless && specifiers->type)
        return add_member(p, record, tail, (struct member){.type = specifiers->type});
    while (before(p, TOKEN_SEMICOLON) && !at(p, TOKEN_CLOSE_BRACE)) {
        struct declarator declarator = parse_declarator(p, specifiers, NAME_OPTIONAL);
        bool is_bit_field = accept(p, TOKEN_COLON);
        if (is_bit_field) parse_constant(p);
        parse_attributes(p, NULL);
        if (declarator.name)
            tail = add_member(
                p, record, tail,
                (struct member){declarator.name->name, declarator.type, NULL, is_bit_field});
        if (!accept(p, TOKEN_COMMA)) break;
    }
    if (!at(p, TOKEN_CLOSE_BRACE)) expect(p, TOKEN_SEMICOLON, "';'");
    return tail;
}

static void parse_members(struct parser *p, struct record *record) {
    struct member *members = NULL;
    for (struct member **tail = &members; before(p, TOKEN_CLOSE_BRACE);) {
        if (accept(p, TOKEN_STATIC_ASSERT)) parse_parenthesized_type(p);
        else if (!accept(p, TOKEN_SEMICOLON) && !accept(p, TOKEN_EXTENSION))
            tail = parse_member(p, record, tail);
    }
    record->members = members;
}

/* enumerator = name attributes ["=" constant] */
static void parse_enumerators(struct parser *p) {
    while (before(p, TOKEN_CLOSE_BRACE)) {
        struct token *name = expect(p, TOKEN_NAME, "an enumerator");
        parse_attributes(p, NULL);
        if (accept(p, TOKEN_ASSIGN)) parse_constant(p);
        if (name->name) declare(p, SYMBOL_CONSTANT, name, &type_number);
        if (!accept(p, TOKEN_COMMA)) break;
    }
}

static const struct type *new_tagged_type(struct parser *p, const struct token *keyword) {
    if (keyword->kind == TOKEN_ENUM) return &type_number;
    struct type *type = arena_new(p->arena, struct type);
    type->kind = TYPE_RECORD;
    type->u.record = arena_new(p->arena, struct record);
    return type;
}

/* A body or a lone "struct s;" declares the tag in this scope; any other use looks outward first
 * (C11 6.7.2.3). */
static const struct type *resolve_tag(struct parser *p, const struct token *keyword,
                                      struct token *tag) {
    struct symbol *symbol = tag->name->visible[NAMESPACE_TAG];
    if (!symbol || at(p, TOKEN_OPEN_BRACE) || at(p, TOKEN_SEMICOLON))
        symbol = declare(p, SYMBOL_TAG, tag, new_tagged_type(p, keyword));
    tag->symbol = symbol;
    return symbol->type;
}

/* tagged = ("struct" | "union" | "enum") attributes [name] [":" type] ["{" ... "}" attributes] */
static const struct type *parse_tagged(struct parser *p, struct specifiers *specifiers) {
    struct token *keyword = advance(p);
    parse_attributes(p, NULL);
    struct token *tag = accept(p, TOKEN_NAME);
    if (keyword->kind == TOKEN_ENUM && at(p, TOKEN_COLON) && starts_specifiers(p->token + 1)) {
        advance(p);
        parse_specifiers(p);
    }
    const struct type *type = tag ? resolve_tag(p, keyword, tag) : new_tagged_type(p, keyword);
    if (!at(p, TOKEN_OPEN_BRACE)) {
        if (!tag) fail(p, "a tag or '{'");
        return type;
    }

    specifiers->tag_keyword = keyword;
    specifiers->is_tagless = !tag;
    specifiers->tag_body_first = advance(p);
    if (keyword->kind == TOKEN_ENUM) parse_enumerators(p);
    else if (type->kind == TYPE_RECORD) parse_members(p, (struct record *)type->u.record);
    expect(p, TOKEN_CLOSE_BRACE, "'}'");
    parse_attributes(p, NULL);
    specifiers->tag_body_last = p->token - 1;
    return type;
}

/* The keywords that together name an arithmetic type or void. */
struct basic_words {
    unsigned count[TOKEN_BIT_INT - TOKEN_VOID + 1];
    bool has_any; /* _Complex aside, which a type name such as _Float32 may follow */
};

static unsigned count_of(const struct basic_words *words, enum token_kind kind) {
    return words->count[kind - TOKEN_VOID];
}

static const char *integer_name(const struct basic_words *words) {
    if (count_of(words, TOKEN_CHAR)) return count_of(words, TOKEN_SIGNED) ? "SIGNED_CHAR" : "CHAR";
    if (count_of(words, TOKEN_SHORT)) return "SHORT";
    if (count_of(words, TOKEN_LONG)) return count_of(words, TOKEN_LONG) > 1 ? "LONG_LONG" : "LONG";
    return "INT";
}

static const struct type *basic_type(struct parser *p, const struct basic_words *words) {
    if (count_of(words, TOKEN_VOID)) return &type_void;
    struct type *type = arena_new(p->arena, struct type);
    if (count_of(words, TOKEN_BOOL)) {
        type->kind = TYPE_BOOL;
    } else if (count_of(words, TOKEN_FLOAT) || count_of(words, TOKEN_DOUBLE) ||
               count_of(words, TOKEN_COMPLEX)) {
        type->kind = TYPE_FLOATING;
    } else if (count_of(words, TOKEN_UNSIGNED)) {
        type->kind = TYPE_UNSIGNED;
    } else {
        type->kind = TYPE_SIGNED;
        if (!count_of(words, TOKEN_INT128) && !count_of(words, TOKEN_BIT_INT))
            type->u.code = arena_format(p->arena, "COAX__%s", integer_name(words));
    }
    return type;
}

const struct type *parse_parenthesized_type(struct parser *p) {
    expect(p, TOKEN_OPEN_PAREN, "'('");
    const struct type *type = parse_unevaluated(p, parse_type_or_expression);
    expect(p, TOKEN_CLOSE_PAREN, "')'");
    return type;
}

/* Takes a specifier that is one keyword and does not name a type. */
static bool take_modifier(struct parser *p, struct specifiers *specifiers) {
    struct token *token = p->token;
    switch (token->kind) {
    case TOKEN_TYPEDEF: specifiers->is_typedef = true; break;
    case TOKEN_EXTERN: specifiers->is_extern = true; break;
    case TOKEN_STATIC: specifiers->is_static = true; break;
    case TOKEN_INLINE: specifiers->is_inline = true; break;
    case TOKEN_CONST: specifiers->is_const = true; break;
    case TOKEN_CONSTEXPR: specifiers->constexpr_keyword = token; break;
    case TOKEN_AUTO:
    case TOKEN_REGISTER: specifiers->automatic_keyword = token; break;
    case TOKEN_NORETURN:
        specifiers->attributes = new_attribute(p, token, "noreturn", specifiers->attributes);
        break;
    case TOKEN_CO_ASYNC: (specifiers->async_keyword = token)->replacement = ""; break;
    case TOKEN_CO_GENERATOR: (specifiers->generator_keyword = token)->replacement = ""; break;
    case TOKEN_THREAD_LOCAL:
    case TOKEN_QUALIFIER:
    case TOKEN_EXTENSION: break;
    default: return false;
    }
    advance(p);
    return true;
}

/* A typedef name; or, before another name, one of the compiler's own types that is new to us. */
static const struct type *take_type_name(struct parser *p) {
    struct token *token = p->token;
    if (names_type(token)) {
        advance(p)->symbol = token->name->visible[NAMESPACE_ORDINARY];
        return token->symbol->type;
    }
    if (!at(p, TOKEN_NAME) || token->name->visible[NAMESPACE_ORDINARY]) return NULL;
    if (token[1].kind != TOKEN_NAME && token[1].kind != TOKEN_STAR) return NULL;
    advance(p);
    return &type_unknown;
}

struct type_words {
    struct basic_words basic;
    const struct type *named;
    bool is_atomic, is_inferred;
};

static bool take_type_word(struct parser *p, struct specifiers *specifiers,
                           struct type_words *words) {
    enum token_kind kind = p->token->kind;
    if (kind >= TOKEN_VOID && kind <= TOKEN_BIT_INT) {
        words->basic.count[advance(p)->kind - TOKEN_VOID]++;
        words->basic.has_any |= kind != TOKEN_COMPLEX;
        if (kind == TOKEN_BIT_INT) parse_parenthesized_type(p);
    } else if (kind >= TOKEN_STRUCT && kind <= TOKEN_ENUM) {
        words->named = parse_tagged(p, specifiers);
    } else if (accept(p, TOKEN_TYPEOF)) {
        words->named = parse_parenthesized_type(p);
    } else if (accept(p, TOKEN_TYPEOF_UNQUAL)) {
        struct type *type = copy_type(p->arena, parse_parenthesized_type(p));
        type->is_const = type->is_atomic = false;
        words->named = type;
    } else if (accept(p, TOKEN_ATOMIC)) {
        words->is_atomic = true;
        if (at(p, TOKEN_OPEN_PAREN)) words->named = parse_parenthesized_type(p);
    } else if (accept(p, TOKEN_AUTO_TYPE)) {
        words->is_inferred = true;
    } else {
        if (words->named || words->basic.has_any || words->is_inferred) return false;
        return (words->named = take_type_name(p)) != NULL;
    }
    return true;
}

static const struct type *specified_type(struct parser *p, const struct specifiers *specifiers,
                                         const struct type_words *words) {
    bool has_basic = words->basic.has_any || count_of(&words->basic, TOKEN_COMPLEX);
    bool is_c23_auto = specifiers->automatic_keyword &&
                       specifiers->automatic_keyword->kind == TOKEN_AUTO && !has_basic &&
                       !words->named;
    if (words->is_inferred || is_c23_auto) return NULL;
    const struct type *type = words->named ? words->named : basic_type(p, &words->basic);
    if (specifiers->is_const) type = const_type(p->arena, type);
    if (!words->is_atomic) return type;
    struct type *atomic = copy_type(p->arena, type);
    atomic->is_atomic = true;
    return atomic;
}

/* With no type among them they mean int, as they did before C99. */
struct specifiers *parse_specifiers(struct parser *p) {
    struct specifiers *specifiers = arena_new(p->arena, struct specifiers);
    struct type_words words = {0};
    specifiers->first = p->token;
    descend(p);
    for (;;) {
        if (at_attributes(p->token)) {
            specifiers->attributes = parse_attributes(p, specifiers->attributes);
        } else if (accept(p, TOKEN_ALIGNAS)) {
            specifiers->has_alignment = true;
            parse_parenthesized_type(p);
        } else if (!take_modifier(p, specifiers) && !take_type_word(p, specifiers, &words)) {
            break;
        }
    }
    ascend(p);
    specifiers->last = p->token > specifiers->first ? p->token - 1 : NULL;
    specifiers->type = specified_type(p, specifiers, &words);
    return specifiers;
}
