/* Copying what hoisting has left of an expression, with temporaries in place of what it took. */
#include "translator/lowering.h"

void copy_call(struct lowering *l, struct node *call, const char *hidden) {
    copy_part(l, call, call->first, call->last - 1);
    copy_as(l, call->last,
            arena_format(l->arena, "%s%s)", call->first_child->next ? ", " : "", hidden));
}

/* An assignment that surely happens ends the life of the variable's old value. */
static bool copy_definition(struct lowering *l, struct node *node) {
    struct node *left = node->u.binary.left;
    struct symbol *symbol = left->kind == NODE_NAME ? left->first->symbol : NULL;
    if (l->may_be_skipped || node->is_unevaluated || !symbol || symbol->storage != STORAGE_NATIVE)
        return false;
    copy_as(l, left->first, symbol->spelling);
    copy_part(l, node, left->last + 1, node->last);
    note_event(l, symbol, EVENT_DEFINITION);
    return true;
}

static void copy_value(struct lowering *l, struct node *node) {
    if (node->is_hoisted) {
        if (node->value) note_event(l, node->value, EVENT_USE);
        copy_as(l, node->first, node->value ? node->value->spelling : "((void)0)");
        return;
    }
    if (node->kind == NODE_ASSIGN && copy_definition(l, node)) return;
    bool was_skippable = l->may_be_skipped;
    l->may_be_skipped |= node->kind == NODE_LOGICAL || node->kind == NODE_CONDITIONAL ||
                         node->kind == NODE_SELECTION || node->kind == NODE_STATEMENT_EXPRESSION;
    copy_part(l, node, node->first, node->last);
    l->may_be_skipped = was_skippable;
}

/* A literal or temporary whose address is held across a suspension is copied into a slot. */
static void copy_escaping(struct lowering *l, struct node *node) {
    struct symbol *object = node->object;
    if (!object || object->storage != STORAGE_SLOT) {
        node->object = new_temporary(l, "object", node->type);
        node->object->variable->first_block = l->region->extent.first;
        node->object->variable->is_reentered = true;
        note_event(l, node->object, EVENT_ESCAPE);
        copy_value(l, node);
        return;
    }
    if (node->kind == NODE_COMPOUND_LITERAL) generate(l, "(*({ __auto_type coax__source = &");
    else generate(l, "(*({ __auto_type coax__copy = (");
    copy_value(l, node);
    if (node->kind != NODE_COMPOUND_LITERAL)
        generate(l, "); __auto_type coax__source = &coax__copy");
    generate(l, "; ");
    generate_fact(l, "slot", "", NULL, "*coax__source");
    generate(l,
             "(__typeof__(coax__source))__builtin_memcpy($s, (const void *)coax__source, sizeof "
             "*coax__source); }))",
             slot_address(l, object, "*coax__source"));
}

void copy_expression(struct lowering *l, struct node *node) {
    if (node->escapes) copy_escaping(l, node);
    else copy_value(l, node);
}
