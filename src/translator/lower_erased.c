/* Pointers to variable-length arrays. No jump may enter the scope of such a name, and a resumption
 * is a jump. So the variable becomes a void pointer, its bounds become variables, and each use puts
 * the type back:
 *
 *     double (*rows)[n] = p;   =>   size_t bound = n; void *rows = p;
 *     rows[i][j]               =>   (*(__typeof__(double (*)[bound]) *)&rows)[i][j] */
#include "translator/lowering.h"

/* The "[" ... "]" right after a parameter's name, which only make it a pointer. */
static struct token *end_of_adjusted_array(const struct symbol *symbol) {
    struct token *token = symbol->token + 1;
    if (!symbol->is_parameter || token->kind != TOKEN_OPEN_BRACKET) return NULL;
    return find_closing(token);
}

/* Whether all that varies in its type is written in its own declarator. */
static bool can_erase(const struct symbol *symbol) {
    if (!symbol->is_automatic || symbol->type->kind != TYPE_POINTER || symbol->cleanup)
        return false;
    const struct token *first =
        symbol->is_parameter ? symbol->type_first : symbol->node->parent->first;
    for (const struct token *token = first; token < symbol->token; token++)
        if (token->kind == TOKEN_OPEN_BRACE || token->kind == TOKEN_TYPEOF ||
            token->kind == TOKEN_AUTO_TYPE ||
            (token->symbol && token->symbol->kind == SYMBOL_TYPEDEF &&
             token->symbol->type->is_variably_modified))
            return false;
    return symbol->bounds;
}

static void erase_parameter(struct unit *unit, struct symbol *symbol) {
    symbol->declared_spelling = arena_format(&unit->arena, "%s__declared", symbol->spelling);
    for (const struct bound *bound = symbol->bounds; bound; bound = bound->next)
        for (struct token *token = bound->size->first; token <= bound->size->last; token++)
            token->is_erased_bound = !token->replacement;
}

void erase_variable_types(struct unit *unit, struct function *function) {
    for (size_t i = 0; i < function->locals.count; i++) {
        struct symbol *symbol = function->locals.items[i];
        struct token *array_end =
            symbol->kind == SYMBOL_VARIABLE ? end_of_adjusted_array(symbol) : NULL;
        /* It means nothing, but clang would count the parameter as variably modified. */
        for (struct token *token = symbol->token + 2;
             array_end && symbol->bounds && token < array_end; token++)
            if (token->kind != TOKEN_CONST && token->kind != TOKEN_QUALIFIER)
                token->replacement = "";

        bool may_suspend =
            symbol->is_parameter || (symbol->block && (symbol->block->effects & SUSPENDS));
        if (!symbol->type->is_variably_modified || !may_suspend || !can_erase(symbol)) continue;
        symbol->is_erased = true;
        symbol->type = &type_pointer;
        if (symbol->is_parameter) erase_parameter(unit, symbol);
    }
}

void evaluate_bounds(struct lowering *l, struct symbol *symbol) {
    for (struct bound *bound = symbol->bounds; bound; bound = bound->next) {
        if (bound->size->first->replacement && symbol->is_parameter) continue;
        bound->size->is_hoisted = false;
        hoist(l, bound->size);
        generate(l, "size_t $w = ($e);\n", bound->value = new_temporary(l, "bound", &type_number),
                 bound->size);
    }
}

static void append_type(struct lowering *l, const struct symbol *symbol, const struct token *first,
                        const struct token *last, const char **text) {
    for (const struct token *token = first; token <= last; token++) {
        const char *word = token->replacement ? token->replacement
                           : token->symbol    ? token->symbol->spelling
                                              : arena_copy(l->arena, token->text, token->length);
        if (token->kind == TOKEN_REGISTER || token->kind == TOKEN_AUTO) continue;
        if (token == symbol->token) {
            const struct token *array_end = end_of_adjusted_array(symbol);
            word = array_end ? "(*)" : "";
            if (array_end) token = array_end;
        }
        for (const struct bound *bound = symbol->bounds; bound; bound = bound->next) {
            if (token != bound->size->first) continue;
            note_event(l, bound->value, EVENT_USE);
            word = bound->value->spelling;
            token = bound->size->last;
        }
        *text = arena_format(l->arena, "%s %s", *text, word);
    }
}

const char *restore_type(struct lowering *l, const struct symbol *symbol, const char *object) {
    const char *type = "";
    const struct specifiers *specifiers =
        symbol->is_parameter ? NULL : symbol->node->parent->u.specifiers;
    if (specifiers && specifiers->last)
        append_type(l, symbol, specifiers->first, specifiers->last, &type);
    append_type(l, symbol, symbol->type_first, symbol->type_last, &type);
    return arena_format(l->arena, "(*(__typeof__(%s) *)(void *)&%s)", type, object);
}
