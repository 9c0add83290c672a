/* Decides where each object lives, from a first lowering in which all were ordinary variables. */
#include "translator/lowered.h"

static bool is_jumped_past(const struct lowered *lowered, const struct variable *variable) {
    for (size_t index = variable->declared_in + 1; index <= variable->extent->last; index++) {
        const struct basic_block *block = lowered->blocks.items[index];
        for (size_t i = 0; block->is_jump_target && i < block->predecessors.count; i++) {
            size_t from = block->predecessors.items[i]->index;
            if (from < variable->declared_in || from > variable->extent->last) return true;
        }
    }
    return false;
}

static bool needs_pool(const struct variable *variable) {
    const struct symbol *symbol = variable->symbol;
    if (variable->has_held_address || variable->is_saved_before_declaration) return true;
    if (!symbol->name) return false;
    /* A const that its own late initializer uses can neither be written nor copied in time. */
    if (symbol->is_initialized_late && symbol->is_self_referential && symbol->type->is_const)
        return true;
    /* An array is too big to copy at every suspension, and may be const. */
    bool is_unwritable = symbol->is_initialized_late && may_be_array(symbol->type);
    return may_hold_array(symbol->type) && (variable->is_saved_after_entry || is_unwritable);
}

static enum storage storage_for(const struct function *function, const struct variable *variable) {
    const struct symbol *symbol = variable->symbol;
    if (variable->is_crowded_out) return STORAGE_SLOT;
    if (can_suspend(function) && needs_pool(variable)) {
        bool is_irregular = variable->is_reentered || symbol->is_self_referential ||
                            (!symbol->is_parameter && is_jumped_past(function->lowered, variable));
        return is_irregular ? STORAGE_SLOT : STORAGE_STABLE;
    }
    if (!symbol->name || !symbol->type->is_const || symbol->type->kind == TYPE_ARRAY)
        return STORAGE_NATIVE;
    if (symbol->is_self_referential) return variable->is_saved ? STORAGE_SLOT : STORAGE_NATIVE;
    return variable->is_saved || symbol->is_initialized_late ? STORAGE_COPY : STORAGE_NATIVE;
}

/* Saving and restoring take the variable's address, unless it is a scalar. */
static void allow_address(const struct function *function, const struct symbol *symbol) {
    if (!symbol->name || symbol->is_in_register) return;
    struct token *token =
        symbol->is_parameter ? function->signature->open_paren : symbol->node->parent->first;
    for (; token < symbol->token; token++)
        if (token->kind == TOKEN_REGISTER) token->replacement = "";
}

static void add_to_slots(struct unit *unit, struct symbol *symbol, struct node *owner) {
    if (!owner->slots) {
        owner->slots = arena_new(&unit->arena, struct slots);
        owner->slots->table.type = &type_pointer;
        owner->slots->table.spelling =
            arena_format(&unit->arena, "coax__slots_%u", ++unit->next_id);
    }
    symbol->slots = owner->slots;
    symbol->slot_index = owner->slots->count++;
}

bool choose_storage(struct unit *unit, struct function *function) {
    const struct lowered *lowered = function->lowered;
    bool has_moved = false;
    unsigned stable_count = 0;
    function->has_storage = true;
    for (size_t i = 0; i < lowered->variables.count; i++) {
        const struct variable *variable = lowered->variables.items[i];
        struct symbol *symbol = variable->symbol;
        if (symbol->storage != STORAGE_NATIVE) continue;
        if (variable->is_saved || symbol->is_initialized_late) allow_address(function, symbol);
        symbol->storage = storage_for(function, variable);
        if (symbol->storage == STORAGE_NATIVE) continue;

        has_moved = true;
        symbol->declared_spelling = arena_format(&unit->arena, "%s__declared", symbol->spelling);
        /* Each of these is a pointer in every later frame. */
        if (symbol->storage == STORAGE_STABLE && !symbol->is_parameter &&
            ++stable_count > LONG_LIVED_MAX)
            symbol->storage = STORAGE_SLOT;
        if (symbol->storage == STORAGE_SLOT)
            add_to_slots(unit, symbol, variable->extent->slot_owner);
    }
    return has_moved || is_part_of_coax(function); /* which may now drop frames */
}
