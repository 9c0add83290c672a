#include "translator/types.h"

#include <string.h>

const struct type type_unknown = {.kind = TYPE_UNKNOWN};
const struct type type_void = {.kind = TYPE_VOID};
const struct type type_number = {.kind = TYPE_NUMBER};
const struct type type_int = {.kind = TYPE_SIGNED, .u.code = "COAX__INT"};
const struct type type_string = {.kind = TYPE_ARRAY, .base = &type_number};
const struct type type_pointer = {.kind = TYPE_POINTER, .base = &type_unknown};

struct type *copy_type(struct arena *arena, const struct type *type) {
    struct type *copy = arena_new(arena, struct type);
    *copy = *type;
    return copy;
}

struct type *derive_type(struct arena *arena, enum type_kind kind, const struct type *base) {
    struct type *type = arena_new(arena, struct type);
    type->kind = kind;
    type->base = base;
    type->is_variably_modified = base->is_variably_modified;
    return type;
}

const struct type *value_type(struct arena *arena, const struct type *type) {
    if (type->kind == TYPE_ARRAY) return derive_type(arena, TYPE_POINTER, type->base);
    if (type->kind == TYPE_FUNCTION) return derive_type(arena, TYPE_POINTER, type);
    if (!type->is_const && !type->is_atomic) return type;
    struct type *unqualified = copy_type(arena, type);
    unqualified->is_const = unqualified->is_atomic = false;
    return unqualified;
}

const struct type *const_type(struct arena *arena, const struct type *type) {
    struct type *whole = copy_type(arena, type);
    struct type *element = whole;
    while (element->kind == TYPE_ARRAY) {
        struct type *inner = copy_type(arena, element->base);
        element->base = inner;
        element = inner;
    }
    element->is_const = true;
    return whole;
}

const struct type *pointee_type(const struct type *type) {
    if (type->kind == TYPE_FUNCTION) return type;
    return type->base ? type->base : &type_unknown;
}

const struct type *called_type(const struct type *type) {
    if (type->kind == TYPE_POINTER) type = type->base;
    return type->kind == TYPE_FUNCTION ? type : NULL;
}

const struct member *find_member(const struct type *type, const struct name *name) {
    if (type->kind != TYPE_RECORD) return NULL;
    for (const struct member *member = type->u.record->members; member; member = member->next) {
        if (member->name == name) return member;
        const struct member *inner = member->name ? NULL : find_member(member->type, name);
        if (inner) return inner;
    }
    return NULL;
}

bool is_arithmetic(const struct type *type) {
    return type->kind >= TYPE_NUMBER && type->kind <= TYPE_FLOATING;
}

bool is_scalar(const struct type *type) {
    return type->kind >= TYPE_NUMBER && type->kind <= TYPE_POINTER;
}

bool may_be_array(const struct type *type) {
    return type->kind == TYPE_ARRAY || type->kind == TYPE_UNKNOWN;
}

bool may_hold_array(const struct type *type) {
    return may_be_array(type) || (type->kind == TYPE_RECORD && type->u.record->has_array);
}

bool may_be_signed_integer(const struct type *type) {
    return type->kind == TYPE_SIGNED || type->kind == TYPE_NUMBER || type->kind == TYPE_UNKNOWN;
}

bool is_same_arithmetic(const struct type *a, const struct type *b) {
    return a->kind == b->kind && a->kind >= TYPE_BOOL && a->kind <= TYPE_FLOATING && a->u.code &&
           b->u.code && strcmp(a->u.code, b->u.code) == 0;
}
