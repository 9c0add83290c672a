/* Types, as far as lowering needs them: which calls are async, which names are arrays, which values
 * are void or const. Sizes, conversions and type errors are the compiler's. Whatever cannot be
 * worked out is TYPE_UNKNOWN, for which every pass takes the safe course. */
#ifndef COAX_TRANSLATOR_TYPES_H
#define COAX_TRANSLATOR_TYPES_H

#include "translator/arena.h"
#include "translator/token.h"

enum type_kind {
    TYPE_UNKNOWN,
    TYPE_VOID,
    TYPE_NUMBER, /* arithmetic, but of which type is not known */
    TYPE_BOOL,
    TYPE_SIGNED,
    TYPE_UNSIGNED,
    TYPE_FLOATING,
    TYPE_POINTER,
    TYPE_VECTOR,
    TYPE_ARRAY,
    TYPE_RECORD,
    TYPE_FUNCTION,
};

/* Flags: a generator can also be async. */
enum call_style { CALL_PLAIN = 0, CALL_ASYNC = 1, CALL_GENERATOR = 2 };

struct member {
    const struct name *name; /* NULL for an anonymous struct or union */
    const struct type *type;
    struct member *next;
    bool is_bit_field;
};

struct record {
    struct member *members;
    bool has_array;
};

struct parameter {
    struct symbol *symbol; /* NULL if unnamed */
    const struct type *type;
    struct token *first, *last;
};

struct signature {
    VECTOR(struct parameter) parameters;
    struct symbol *declared; /* everything that the list declares, linked by next_in_scope */
    struct token *open_paren, *close_paren, *ellipsis;
    bool is_old_style; /* a K&R list of names */
    unsigned style;    /* of enum call_style */
};

struct type {
    enum type_kind kind;
    bool is_const, is_atomic;
    bool is_variably_modified;
    const struct type *base; /* the pointee, element or result */
    union {
        const char *code;                  /* arithmetic: its name in <coax/abi_task.h>, or NULL */
        const struct record *record;       /* TYPE_RECORD */
        const struct signature *signature; /* TYPE_FUNCTION */
    } u;
};

extern const struct type type_unknown, type_void, type_number, type_int, type_string, type_pointer;

struct type *copy_type(struct arena *arena, const struct type *type);
struct type *derive_type(struct arena *arena, enum type_kind kind, const struct type *base);

/* The type that an expression of this type has as a value: decayed and unqualified. */
const struct type *value_type(struct arena *arena, const struct type *type);

/* For an array it is the elements that are const (C11 6.7.3p9). */
const struct type *const_type(struct arena *arena, const struct type *type);

/* What `*` gives. */
const struct type *pointee_type(const struct type *type);

/* The function type that calling an expression of this type calls, or NULL. */
const struct type *called_type(const struct type *type);

/* Looks through anonymous members. NULL if there is none. */
const struct member *find_member(const struct type *type, const struct name *name);

bool is_arithmetic(const struct type *type);
bool is_scalar(const struct type *type);
bool may_be_array(const struct type *type);
bool may_hold_array(const struct type *type);
bool may_be_signed_integer(const struct type *type);

/* True only when it is certain. */
bool is_same_arithmetic(const struct type *a, const struct type *b);

#endif
