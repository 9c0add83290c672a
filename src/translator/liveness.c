/* What must survive each suspension. Variables are taken one at a time, and each is followed only
 * as far as it lives, so the cost is that of the answer.
 *
 * A variable is live at a site if some path from there reads it before writing it. Its address is
 * held at a site if some path leads there from a place where the address escapes. Neither kind of
 * path leaves the variable's region, outside which it has no value. */
#include "translator/lowered.h"

struct walk {
    struct arena *arena;
    struct variable *variable;
    VECTOR(struct basic_block *) pending;
    unsigned saves, long_lived; /* sites of this variable; variables with many */
    bool may_crowd_out;
};

static bool is_within(const struct variable *variable, const struct basic_block *block) {
    return variable->first_block <= block->index && block->index <= variable->extent->last;
}

static void save_at(struct walk *walk, const struct basic_block *block) {
    struct variable *variable = walk->variable;
    struct site *site = block->site;
    const struct symbol *symbol = variable->symbol;
    bool can_move =
        walk->may_crowd_out && symbol->name && !symbol->is_parameter && !symbol->is_in_register;
    if (++walk->saves == LONG_LIVED_MAX && can_move)
        variable->is_crowded_out = ++walk->long_lived > LONG_LIVED_MAX;
    variable->is_saved = true;
    variable->is_saved_after_entry |= site->kind != SITE_ENTRY;
    if (block->index < variable->declared_in) variable->is_saved_before_declaration = true;
    else vector_push(walk->arena, &site->saved, variable->symbol);
}

static void make_live_in(struct walk *walk, struct basic_block *block) {
    if (block->live_in == walk->variable) return;
    block->live_in = walk->variable;
    vector_push(walk->arena, &walk->pending, block);
}

static void follow_value(struct walk *walk) {
    const struct variable *variable = walk->variable;
    for (size_t i = 0; i < variable->events.count; i++) {
        struct event event = variable->events.items[i];
        if (event.kind == EVENT_DEFINITION) event.block->defines = variable;
        else if (event.kind == EVENT_USE && event.block->defines != variable)
            make_live_in(walk, event.block);
    }
    for (walk->saves = 0; walk->pending.count && !variable->is_crowded_out;) {
        const struct basic_block *block = walk->pending.items[--walk->pending.count];
        for (size_t i = 0; i < block->predecessors.count; i++) {
            struct basic_block *before = block->predecessors.items[i];
            if (!is_within(variable, before) || before->live_out == variable) continue;
            before->live_out = variable;
            if (before->site) save_at(walk, before);
            if (before->defines != variable) make_live_in(walk, before);
        }
    }
}

/* Adds the sites at which the variable is in scope but dead. They never crowd it out. */
static void keep_in_scope(struct walk *walk, const struct lowered *lowered) {
    struct variable *variable = walk->variable;
    for (size_t index = variable->declared_in; index <= variable->extent->last; index++) {
        const struct basic_block *block = lowered->blocks.items[index];
        if (!block->site || block->live_out == variable) continue;
        variable->is_saved = true;
        variable->is_saved_after_entry |= block->site->kind != SITE_ENTRY;
        vector_push(walk->arena, &block->site->saved, variable->symbol);
    }
}

static void reach(struct walk *walk, struct basic_block *block) {
    if (!is_within(walk->variable, block) || block->escaped == walk->variable) return;
    block->escaped = walk->variable;
    walk->variable->has_held_address |= block->site != NULL;
    vector_push(walk->arena, &walk->pending, block);
}

static void follow_address(struct walk *walk) {
    const struct variable *variable = walk->variable;
    walk->pending.count = 0;
    for (size_t i = 0; i < variable->events.count; i++)
        if (variable->events.items[i].kind == EVENT_ESCAPE)
            reach(walk, variable->events.items[i].block);
    while (walk->pending.count && !variable->has_held_address) {
        const struct basic_block *block = walk->pending.items[--walk->pending.count];
        for (size_t i = 0; i < block->successors.count; i++)
            reach(walk, block->successors.items[i]);
    }
    walk->pending.count = 0;
}

void find_live_variables(struct unit *unit, struct function *function) {
    const struct lowered *lowered = function->lowered;
    if (!lowered->sites.count) return;
    struct walk walk = {.arena = &unit->arena, .may_crowd_out = !function->has_storage};
    for (size_t i = 0; i < lowered->variables.count; i++) {
        walk.variable = lowered->variables.items[i];
        follow_value(&walk);
        if (walk.variable->is_kept) keep_in_scope(&walk, lowered);
        follow_address(&walk);
    }
}
