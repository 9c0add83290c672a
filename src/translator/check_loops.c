/* Cancellation is only ever a result, so an endless loop that looks at none never ends. */
#include "translator/diagnostics.h"

struct survey {
    const struct node *loop, *dropped_await;
    bool can_end;
};

static bool leaves(const struct node *node, const struct node *loop) {
    switch (node->kind) {
    case NODE_RETURN:
    case NODE_TRY:
    case NODE_YIELD:
    case NODE_ASM: return true;
    case NODE_BREAK: return covers(node->u.target, loop->first);
    case NODE_GOTO:
        return !node->last[-1].symbol->node || !covers(loop, node->last[-1].symbol->node->first);
    case NODE_GENERATOR_LOOP: return node->u.loop.propagates || node->u.loop.step;
    case NODE_CALL: return is_noreturn_call(node) || is_one_of(callee_name(node), "coax_cancelled");
    default: return false;
    }
}

/* A cast to void says that the result is dropped on purpose. */
static void survey_node(struct survey *survey, const struct node *node) {
    if (node->is_unevaluated || survey->can_end) return;
    if (node->kind == NODE_AWAIT) {
        if (!is_discarded(node) || user_of(node)->kind == NODE_CAST) survey->can_end = true;
        else if (!survey->dropped_await) survey->dropped_await = node;
    }
    survey->can_end |= leaves(node, survey->loop);
    for_each_child (child, node) survey_node(survey, child);
}

void check_endless_loop(struct unit *unit, const struct node *loop) {
    if (!(loop->effects & SUSPENDS) || !is_always_true(loop->u.loop.condition)) return;
    struct survey survey = {.loop = loop};
    survey_node(&survey, loop->u.loop.body);
    if (loop->u.loop.step) survey_node(&survey, loop->u.loop.step);
    if (survey.can_end || !survey.dropped_await) return;
    report(unit, SEVERITY_WARNING, loop->first,
           "this endless loop drops the result of every await, so it cannot be cancelled");
    report_note(unit, survey.dropped_await->first, "%s",
                may_be_signed_integer(survey.dropped_await->type)
                    ? "leave the loop when this is negative, as co_try does"
                    : "leave the loop after this if coax_cancelled() is not 0");
}
