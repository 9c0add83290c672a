/* Declarators. They read from the name outward, and their type is built from the outside in, so the
 * steps are stacked as they are read and applied afterwards. */
#include "translator/parser.h"

struct derivation {
    enum type_kind kind; /* pointer, array or function */
    bool is_const, is_atomic, has_variable_bound;
    struct signature *signature;
    struct derivation *next; /* towards the name */
};

struct reading {
    struct declarator declarator;
    struct derivation *outermost;
    enum naming naming;
    unsigned steps;
};

static void push_derivation(struct parser *p, struct reading *reading, struct derivation *step) {
    if (++reading->steps > NESTING_MAX) fail(p, NULL);
    step->next = reading->outermost;
    reading->outermost = step;
}

static struct derivation *new_derivation(struct parser *p, enum type_kind kind) {
    struct derivation *step = arena_new(p->arena, struct derivation);
    step->kind = kind;
    return step;
}

static void parse_declarator_attributes(struct parser *p, struct reading *reading) {
    reading->declarator.attributes = parse_attributes(p, reading->declarator.attributes);
}

static void parse_qualifiers(struct parser *p, struct reading *reading, struct derivation *step) {
    for (;;) {
        if (accept(p, TOKEN_CONST)) step->is_const = true;
        else if (accept(p, TOKEN_ATOMIC)) step->is_atomic = true;
        else if (at_attributes(p->token)) parse_declarator_attributes(p, reading);
        else if (!accept(p, TOKEN_QUALIFIER) && !accept(p, TOKEN_STATIC)) return;
    }
}

static void add_bound(struct parser *p, struct declarator *declarator, struct node *size) {
    struct bound *bound = arena_new(p->arena, struct bound);
    *bound = (struct bound){.size = size, .next = declarator->bounds};
    declarator->bounds = bound;
}

/* array = "[" qualifiers [bound | "*"] "]". A variable bound is evaluated even inside sizeof. */
static struct derivation *parse_array(struct parser *p, struct reading *reading) {
    struct derivation *step = new_derivation(p, TYPE_ARRAY);
    advance(p);
    parse_qualifiers(p, reading, step);
    if (at(p, TOKEN_STAR) && p->token[1].kind == TOKEN_CLOSE_BRACKET) advance(p);
    if (!at(p, TOKEN_CLOSE_BRACKET)) {
        bool was_unevaluated = p->is_unevaluated;
        p->is_unevaluated = false;
        struct node *size = parse_assignment(p);
        step->has_variable_bound = size->effects & VARIES;
        if (step->has_variable_bound) add_bound(p, &reading->declarator, size);
        p->is_unevaluated = was_unevaluated;
    }
    expect(p, TOKEN_CLOSE_BRACKET, "']'");
    return step;
}

const struct type *adjust_parameter_type(struct parser *p, const struct type *type) {
    if (type->kind != TYPE_ARRAY && type->kind != TYPE_FUNCTION) return type;
    struct type *pointer = copy_type(p->arena, value_type(p->arena, type));
    pointer->is_const = type->is_const; /* int a[const] */
    return pointer;
}

static void parse_parameter(struct parser *p, struct signature *signature) {
    struct parameter parameter = {.first = p->token};
    struct declarator declarator = parse_declarator(p, parse_specifiers(p), NAME_OPTIONAL);
    if (p->token == parameter.first || (signature->is_old_style && !declarator.name))
        fail(p, "a parameter");
    parameter.last = p->token - 1;
    parameter.type = adjust_parameter_type(p, declarator.type);
    if (declarator.name) {
        parameter.symbol = declare(p, SYMBOL_VARIABLE, declarator.name, parameter.type);
        parameter.symbol->is_automatic = parameter.symbol->is_parameter = true;
        parameter.symbol->bounds = declarator.bounds;
        parameter.symbol->type_first = parameter.first;
        parameter.symbol->type_last = parameter.last;
    }
    if (parameter.symbol || parameter.type->kind != TYPE_VOID)
        vector_push(p->arena, &signature->parameters, parameter);
}

/* parameters = "(" [name {"," name} | parameter {"," parameter} ["," "..."]] ")" */
static struct derivation *parse_parameters(struct parser *p) {
    struct derivation *step = new_derivation(p, TYPE_FUNCTION);
    struct signature *signature = step->signature = arena_new(p->arena, struct signature);
    signature->open_paren = advance(p);
    signature->is_old_style =
        at(p, TOKEN_NAME) && !names_type(p->token) &&
        (p->token[1].kind == TOKEN_COMMA || p->token[1].kind == TOKEN_CLOSE_PAREN);
    enter_scope(p, NULL);
    while (before(p, TOKEN_CLOSE_PAREN)) {
        if (at(p, TOKEN_ELLIPSIS)) signature->ellipsis = advance(p);
        else parse_parameter(p, signature);
        if (!accept(p, TOKEN_COMMA)) break;
    }
    signature->declared = leave_scope(p);
    signature->close_paren = expect(p, TOKEN_CLOSE_PAREN, "')'");
    return step;
}

/* Where the name may be missing, "(" can also begin parameters (C11 6.7.6.3p11). */
static bool at_nested_declarator(const struct parser *p, enum naming naming) {
    if (!at(p, TOKEN_OPEN_PAREN)) return false;
    if (naming == NAME_REQUIRED) return true;
    const struct token *next = skip_attributes(p->token + 1);
    return next->kind == TOKEN_STAR || next->kind == TOKEN_OPEN_PAREN ||
           next->kind == TOKEN_OPEN_BRACKET || (next->kind == TOKEN_NAME && !names_type(next));
}

static void parse_suffixes(struct parser *p, struct reading *reading) {
    for (;;) {
        if (at_attributes(p->token)) {
            parse_declarator_attributes(p, reading);
        } else if (at(p, TOKEN_OPEN_BRACKET)) {
            push_derivation(p, reading, parse_array(p, reading));
        } else if (at(p, TOKEN_OPEN_PAREN)) {
            push_derivation(p, reading, parse_parameters(p));
            if (!reading->declarator.signature)
                reading->declarator.signature = reading->outermost->signature;
        } else {
            return;
        }
    }
}

/* declarator = {"*" qualifiers} [name | "(" declarator ")"] {array | parameters} */
static void parse_derivations(struct parser *p, struct reading *reading) {
    descend(p);
    parse_declarator_attributes(p, reading);
    struct derivation *pointers = NULL;
    while (accept(p, TOKEN_STAR)) {
        struct derivation *pointer = new_derivation(p, TYPE_POINTER);
        parse_qualifiers(p, reading, pointer);
        pointer->next = pointers;
        pointers = pointer;
    }
    if (at(p, TOKEN_NAME)) {
        reading->declarator.name = advance(p);
    } else if (at_nested_declarator(p, reading->naming)) {
        advance(p);
        parse_derivations(p, reading);
        expect(p, TOKEN_CLOSE_PAREN, "')'");
    } else if (reading->naming == NAME_REQUIRED) {
        fail(p, "a name");
    }
    parse_suffixes(p, reading);
    for (struct derivation *pointer; (pointer = pointers);) {
        pointers = pointer->next;
        push_derivation(p, reading, pointer);
    }
    ascend(p);
}

static const struct type *base_type(struct parser *p, const struct specifiers *specifiers,
                                    const struct attribute *attributes) {
    const struct type *type = specifiers->type ? specifiers->type : &type_unknown;
    bool is_vector = find_attribute(attributes, "vector_size ext_vector_type neon_vector_type");
    if (!is_arithmetic(type)) return type;
    if (!is_vector && !find_attribute(attributes, "mode")) return type;
    struct type *resized = copy_type(p->arena, type);
    resized->u.code = NULL;
    if (is_vector) {
        resized->kind = TYPE_VECTOR;
        resized->base = &type_number;
    }
    return resized;
}

struct declarator parse_declarator(struct parser *p, const struct specifiers *specifiers,
                                   enum naming naming) {
    struct reading reading = {.declarator.attributes = specifiers->attributes, .naming = naming};
    parse_derivations(p, &reading);
    if (accept(p, TOKEN_ASM)) {
        reading.declarator.has_asm_label = true;
        skip_brackets(p);
        parse_declarator_attributes(p, &reading);
    }

    const struct type *type = base_type(p, specifiers, reading.declarator.attributes);
    for (const struct derivation *step = reading.outermost; step; step = step->next) {
        struct type *derived = derive_type(p->arena, step->kind, type);
        derived->is_const = step->is_const;
        derived->is_atomic = step->is_atomic;
        derived->is_variably_modified |= step->has_variable_bound;
        derived->u.signature = step->signature;
        type = derived;
    }
    reading.declarator.type = type;
    apply_call_style(p, specifiers, &reading.declarator);
    return reading.declarator;
}

const struct type *parse_type_name(struct parser *p) {
    struct declarator declarator = parse_declarator(p, parse_specifiers(p), NAME_OPTIONAL);
    if (declarator.name) fail(p, "')'");
    return declarator.type;
}
