/* Lowering moves code, and names variables where the user did not. A declaration that would then
 * hide the wrong thing gets a name of its own; all others keep theirs, for debuggers. */
#include "translator/unit.h"

static void rename_symbol(struct unit *unit, struct symbol *symbol) {
    if (symbol->has_linkage || symbol->spelling != symbol->name->text) return;
    symbol->spelling = arena_format(&unit->arena, "%s__%u", symbol->spelling, ++unit->next_id);
}

/* The block of a hoisted statement expression loses its braces. */
static bool loses_its_block(const struct symbol *symbol) {
    const struct node *owner = symbol->block ? symbol->block->parent : NULL;
    return owner && owner->kind == NODE_STATEMENT_EXPRESSION && (owner->effects & NEEDS_HOISTING);
}

static bool needs_new_name(const struct function *function, const struct symbol *symbol) {
    if (symbol->kind == SYMBOL_LABEL || loses_its_block(symbol)) return true;
    if (!symbol->hides) return false;
    /* The function's result type is found by naming the function. */
    if (symbol->is_parameter) return symbol->hides == function->symbol;
    /* An earlier defer moves to the end of the block. */
    if (symbol->follows_defer) return true;
    /* The hidden variable may have to be saved. */
    return symbol->hides->is_automatic && symbol->block && (symbol->block->effects & SUSPENDS);
}

void rename_hiding_symbols(struct unit *unit, struct function *function) {
    for (size_t i = 0; i < function->locals.count; i++) {
        struct symbol *symbol = function->locals.items[i];
        if (!needs_new_name(function, symbol)) continue;
        rename_symbol(unit, symbol);
        if (symbol->has_linkage && symbol->hides && symbol->hides->is_automatic)
            rename_symbol(unit, symbol->hides);
    }
}
