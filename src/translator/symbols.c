/* Scopes. Each name points at the symbol that is visible now, which points at the one it hides. */
#include "translator/parser.h"

#include <string.h>

static struct symbol **binding_of(const struct symbol *symbol) {
    enum namespace space = symbol->kind == SYMBOL_TAG     ? NAMESPACE_TAG
                           : symbol->kind == SYMBOL_LABEL ? NAMESPACE_LABEL
                                                          : NAMESPACE_ORDINARY;
    return &symbol->name->visible[space];
}

void enter_scope(struct parser *p, struct node *block) {
    struct scope *scope = arena_new(p->arena, struct scope);
    *scope = (struct scope){.outer = p->scope, .block = block};
    scope->depth = p->scope ? p->scope->depth + 1 : 0;
    p->scope = scope;
}

struct symbol *leave_scope(struct parser *p) {
    struct symbol *symbols = p->scope->symbols;
    for (struct symbol *symbol = symbols; symbol; symbol = symbol->next_in_scope)
        *binding_of(symbol) = symbol->hides;
    p->scope = p->scope->outer;
    return symbols;
}

static void bind_in(struct scope *scope, struct symbol *symbol) {
    symbol->scope_depth = scope->depth;
    symbol->hides = *binding_of(symbol);
    *binding_of(symbol) = symbol;
    symbol->next_in_scope = scope->symbols;
    scope->symbols = symbol;
}

void bind_symbols(struct parser *p, struct symbol *symbols) {
    for (struct symbol *symbol; (symbol = symbols);) {
        symbols = symbol->next_in_scope;
        bind_in(p->scope, symbol);
    }
}

static struct symbol *new_symbol(struct parser *p, enum symbol_kind kind, struct name *name,
                                 const struct type *type) {
    struct symbol *symbol = arena_new(p->arena, struct symbol);
    symbol->kind = kind;
    symbol->name = name;
    symbol->spelling = name->text;
    symbol->type = type;
    return symbol;
}

struct symbol *declare(struct parser *p, enum symbol_kind kind, struct token *name,
                       const struct type *type) {
    struct symbol *symbol = new_symbol(p, kind, name->name, type);
    symbol->token = name;
    struct symbol *earlier = *binding_of(symbol);
    if (earlier && earlier->scope_depth == p->scope->depth && earlier->kind == kind)
        return name->symbol = earlier;

    bind_in(p->scope, symbol);
    struct node *block = symbol->block = p->scope->block;
    if (block) {
        if (block->kind == NODE_BLOCK) symbol->defer_before = block->u.block.last_defer;
        if (p->function) vector_push(p->arena, &p->function->locals, symbol);
    }
    return name->symbol = symbol;
}

/* Keywords for some compilers and dialects, and typedefs or free names for the others. */
void declare_builtin_types(struct parser *p) {
    static const struct type boolean = {.kind = TYPE_BOOL};
    static const struct type floating = {.kind = TYPE_FLOATING};
    static const struct type wide_signed = {.kind = TYPE_SIGNED};
    static const struct type wide_unsigned = {.kind = TYPE_UNSIGNED};
    static const struct {
        const struct type *type;
        const char *names;
    } builtins[] = {
        {&boolean, "bool"},
        {&wide_signed, "__int128_t"},
        {&wide_unsigned, "__uint128_t"},
        {&floating, "_Float16 _Float32 _Float64 _Float128 _Float32x _Float64x _Float128x __fp16 "
                    "__bf16 __float80 __float128 __ibm128 _Decimal32 _Decimal64 _Decimal128"},
        {&type_unknown, "__builtin_va_list __builtin_ms_va_list __builtin_sysv_va_list"},
    };
    for (size_t i = 0; i < sizeof builtins / sizeof *builtins; i++) {
        for (const char *word = builtins[i].names; *word; word += strspn(word, " ")) {
            size_t length = strcspn(word, " ");
            struct name *name = intern(p->unit, word, length);
            bind_in(p->scope, new_symbol(p, SYMBOL_TYPEDEF, name, builtins[i].type));
            word += length;
        }
    }
}

bool names_type(const struct token *token) {
    if (token->kind != TOKEN_NAME) return false;
    const struct symbol *symbol = token->name->visible[NAMESPACE_ORDINARY];
    return symbol && symbol->kind == SYMBOL_TYPEDEF;
}

/* A label belongs to the whole function, unless __label__ has declared it. */
struct symbol *resolve_label(struct parser *p, struct token *name) {
    if (!name->name || !p->function) {
        fail(p, "a label");
        return NULL;
    }
    struct symbol *label = name->name->visible[NAMESPACE_LABEL];
    if (!label) {
        label = new_symbol(p, SYMBOL_LABEL, name->name, &type_unknown);
        label->token = name;
        bind_in(p->function_scope, label);
    }
    return name->symbol = label;
}
