/* Which functions are worth more code for less overhead. emit_function.c says what they get. */
#include "translator/unit.h"

#include <string.h>

enum { TUNED_NODES_MAX = 80, TUNED_AWAITS_MAX = 6, SCOPE_NODES = 45 };

struct weight {
    size_t nodes, awaits;
};

/* An offload costs more than tuning saves. A loop that spawns seldom suspends, and its child is
 * inlined only if there is one copy of the call. */
static bool gains_nothing(const struct node *node, bool is_in_loop) {
    return node->kind == NODE_OFFLOAD ||
           (node->kind == NODE_SPAWN && is_in_loop && !node->is_unevaluated &&
            enclosing_scope(node)->first->kind != TOKEN_CO_PARALLEL);
}

static void weigh(struct weight *weight, const struct node *node, bool is_in_loop) {
    weight->nodes += !node->is_unevaluated && node->kind != NODE_GROUP && node->kind != NODE_CAST;
    weight->awaits += node->kind == NODE_AWAIT;
    if (node->kind == NODE_SCOPE && node->first->kind != TOKEN_CO_PARALLEL)
        weight->nodes += SCOPE_NODES;
    if (gains_nothing(node, is_in_loop)) weight->nodes += TUNED_NODES_MAX;
    for_each_child (child, node) weigh(weight, child, is_in_loop || is_loop(node));
}

static bool is_small(const struct function *function) {
    struct weight weight = {0};
    weigh(&weight, function->body, false);
    return weight.nodes <= TUNED_NODES_MAX && weight.awaits <= TUNED_AWAITS_MAX;
}

static bool is_worth_tuning(struct unit *unit, const struct function *function) {
    static const char marker[] = "coax__optimize_for_speed";
    if (unit->options->one_copy) return false;
    /* All files that have a C99 inline definition must agree on how its external one is resumed. */
    if (function->specifiers->is_inline && !function->symbol->is_static) return false;
    return intern(unit, marker, strlen(marker))->occurrences && !function->has_single_copy_parts &&
           !function->symbol->has_body_attribute && is_small(function);
}

void choose_tuning(struct unit *unit, struct function *function) {
    enum type_kind result = function->result->kind;
    function->is_tuned = is_worth_tuning(unit, function);
    function->symbol->returns_spilled_size =
        function->is_tuned && function->symbol->is_static && !is_part_of_coax(function) &&
        !is_generator(function) && (result == TYPE_SIGNED || result == TYPE_UNSIGNED);
}
