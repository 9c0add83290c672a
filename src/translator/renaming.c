/* Lowering moves code, and names variables where the user did not. A declaration that would then
 * hide the wrong thing gets a name of its own; all others keep theirs, for debuggers. */
#include "translator/unit.h"

static void rename_symbol(struct unit *unit, struct symbol *symbol) {
    if (symbol->has_linkage || symbol->spelling != symbol->name->text) return;
    symbol->spelling = arena_format(&unit->arena, "%s__coax_%u", symbol->spelling, ++unit->next_id);
}

/* The block of a hoisted statement expression loses its braces. */
static bool loses_its_block(const struct symbol *symbol) {
    const struct node *owner = symbol->block ? symbol->block->parent : NULL;
    return owner && owner->kind == NODE_STATEMENT_EXPRESSION && (owner->effects & NEEDS_HOISTING);
}

static struct symbol *hidden_variable(const struct symbol *symbol) {
    struct symbol *hidden = symbol->hides;
    while (hidden && !hidden->is_automatic) hidden = hidden->hides;
    return hidden;
}

static bool needs_new_name(const struct function *function, const struct symbol *symbol) {
    if (symbol->kind == SYMBOL_LABEL || loses_its_block(symbol)) return true;
    if (!symbol->hides) return false;
    /* The function's result type is found by naming the function. */
    if (symbol->is_parameter) return symbol->hides == function->symbol;
    /* An earlier defer or cleanup moves to the end of the block. */
    if (symbol->hides->is_cleanup) return true;
    for (const struct node *defer = symbol->defer_before; defer; defer = defer->defer_before)
        if (is_mentioned(symbol->hides, defer->first, defer->last)) return true;
    /* The hidden variable may have to be saved. */
    return hidden_variable(symbol) && symbol->block && (symbol->block->effects & SUSPENDS);
}

void rename_hiding_symbols(struct unit *unit, struct function *function) {
    for (size_t i = 0; i < function->locals.count; i++) {
        struct symbol *symbol = function->locals.items[i];
        if (!needs_new_name(function, symbol)) continue;
        rename_symbol(unit, symbol);
        if (symbol->has_linkage && hidden_variable(symbol))
            rename_symbol(unit, hidden_variable(symbol));
    }
}
