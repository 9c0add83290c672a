/* Which functions are worth more code for less overhead. emit_function.c says what they get. */
#include "translator/unit.h"

#include <string.h>

enum { TUNED_NODES_MAX = 80 };

/* A scope or an offload alone costs more than tuning saves. */
static size_t count_working_nodes(const struct node *node) {
    if ((node->kind == NODE_SCOPE && node->first->kind != TOKEN_CO_PARALLEL) ||
        node->kind == NODE_OFFLOAD)
        return TUNED_NODES_MAX;
    size_t count = !node->is_unevaluated && node->kind != NODE_GROUP && node->kind != NODE_CAST;
    for_each_child (child, node) count += count_working_nodes(child);
    return count;
}

static bool is_worth_tuning(struct unit *unit, const struct function *function) {
    static const char marker[] = "coax__optimize_for_speed";
    if (unit->options->one_copy) return false;
    /* All files that have a C99 inline definition must agree on how its external one is resumed. */
    if (function->specifiers->is_inline && !function->symbol->is_static) return false;
    return intern(unit, marker, strlen(marker))->occurrences && !function->has_single_copy_parts &&
           !function->symbol->has_body_attribute &&
           count_working_nodes(function->body) <= TUNED_NODES_MAX;
}

void choose_tuning(struct unit *unit, struct function *function) {
    enum type_kind result = function->result->kind;
    function->is_tuned = is_worth_tuning(unit, function);
    function->symbol->returns_spilled_size =
        function->is_tuned && function->symbol->is_static && !is_part_of_coax(function) &&
        !is_generator(function) && (result == TYPE_SIGNED || result == TYPE_UNSIGNED);
}
