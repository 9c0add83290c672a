/* The flow graph of a function being lowered, and the variables followed through it. */
#include "translator/lowering.h"

struct label *new_label(struct lowering *l, const char *purpose, const struct token *position) {
    struct label *label = arena_new(l->arena, struct label);
    label->spelling = purpose ? arena_format(l->arena, "coax__%s_%u", purpose, ++l->next_id) : NULL;
    label->position = position;
    label->owner = l->out;
    label->block = arena_new(l->arena, struct basic_block);
    return label;
}

void add_edge(struct lowering *l, struct basic_block *from, struct basic_block *to) {
    vector_push(l->arena, &from->successors, to);
    vector_push(l->arena, &to->predecessors, from);
    to->is_reachable |= from->is_reachable;
}

static void start_block(struct lowering *l, struct basic_block *block, bool falls_in) {
    if (falls_in && l->block) add_edge(l, l->block, block);
    block->index = l->out->blocks.count;
    vector_push(l->arena, &l->out->blocks, block);
    l->block = block;
}

void flow_split(struct lowering *l) {
    start_block(l, arena_new(l->arena, struct basic_block), true);
}

void flow_place(struct lowering *l, struct label *label) { start_block(l, label->block, true); }

void flow_branch(struct lowering *l, struct label *to) {
    add_edge(l, l->block, to->block);
    flow_split(l);
}

void flow_jump(struct lowering *l, struct label *to) {
    if (to) add_edge(l, l->block, to->block);
    start_block(l, arena_new(l->arena, struct basic_block), false);
}

void track(struct lowering *l, struct symbol *symbol, const struct extent *extent) {
    struct variable *variable = symbol->variable = arena_new(l->arena, struct variable);
    variable->symbol = symbol;
    variable->extent = extent;
    variable->is_kept = l->unit->options->keeps_locals && symbol->name && !symbol->is_in_register &&
                        can_suspend(l->function) && l->kept++ < KEPT_MAX;
    variable->first_block = variable->declared_in = l->block->index;
    vector_push(l->arena, &l->out->variables, variable);
}

void note_event(struct lowering *l, struct symbol *symbol, enum event_kind kind) {
    if (symbol->variable)
        vector_push(l->arena, &symbol->variable->events, ((struct event){kind, l->block}));
}

struct symbol *new_temporary(struct lowering *l, const char *purpose, const struct type *type) {
    struct symbol *symbol = arena_new(l->arena, struct symbol);
    symbol->spelling = arena_format(l->arena, "coax__%s_%u", purpose, ++l->next_id);
    symbol->type = type;
    track(l, symbol, &l->region->extent);
    return symbol;
}

struct symbol *as_declared(struct lowering *l, const struct symbol *symbol) {
    struct symbol *temporary = new_temporary(l, "declared", symbol->type);
    temporary->spelling = declared_spelling(symbol);
    return temporary;
}

struct symbol *new_hidden_variable(struct lowering *l, const struct type *type, const char *purpose,
                                   const bool *only_if) {
    struct symbol *symbol = new_temporary(l, purpose, type);
    symbol->variable->extent = &l->whole;
    symbol->variable->first_block = symbol->variable->declared_in = 0;
    struct piece piece = {
        .kind = PIECE_GENERATED, .token = l->function->body->first, .only_if = only_if};
    /* gcc warns of a possible lack of value even in a system header. */
    piece.text = arena_format(l->arena, "%s %s%s;\n", type == &type_int ? "int" : "coax__result",
                              symbol->spelling, is_scalar(type) ? " = 0" : "");
    vector_push(l->arena, &l->out->declarations, piece);
    return symbol;
}
