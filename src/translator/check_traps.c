/* Warnings for code that is legal, and is almost surely not what was meant. */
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

/* Cancellation is only ever a result, so an endless loop that looks at none never ends. */
static void check_endless_loop(struct unit *unit, const struct node *loop) {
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

static void check_dangling_else(struct unit *unit, const struct node *scope) {
    const struct node *block = scope->parent;
    if (!scope->u.scope.otherwise || block->u.block.has_braces || block->parent->kind != NODE_IF ||
        block->parent->u.branch.otherwise)
        return;
    report(unit, SEVERITY_WARNING, scope->u.scope.otherwise->first - 1,
           "this else belongs to the co_timeout, not to the if");
    report_note(unit, block->parent->first, "put braces round the body of the if");
}

static void check_late_cancel(struct unit *unit, const struct node *this_scope) {
    const struct node *call = user_of(this_scope);
    const struct node *defer = enclosing(this_scope, NODE_DEFER);
    const struct node *scope = enclosing_scope(this_scope);
    if (!defer || !scope || defer->parent != scope->u.scope.body || call->kind != NODE_CALL ||
        !is_one_of(callee_name(call), "coax_cancel"))
        return;
    report(unit, SEVERITY_WARNING, call->first,
           "this cancels the scope only after it has waited for its children");
    report_note(unit, defer->first,
                "put the defer and the rest of the scope's block in braces of their own");
}

/* A return right after spawns, with no await between that could have let them end. */
static void check_early_result(struct unit *unit, const struct node *statement) {
    if (!statement->u.operand || needs_hoisting(statement)) return;
    for (const struct node *before = statement->previous; before; before = before->previous) {
        const struct node *spawn =
            before->kind == NODE_EXPRESSION ? spawn_in(before->u.operand) : NULL;
        if (!spawn) {
            if (before->effects & (SUSPENDS | JUMPS)) return;
            continue;
        }
        const struct node *place = launch_of(spawn).result;
        const struct symbol *result = place ? named_symbol(place) : NULL;
        if (!result || !is_mentioned(result, statement->first, statement->last)) continue;
        report(unit, SEVERITY_WARNING, statement->first,
               "this returns '%s' before the scope has waited for the task that sets it",
               result->name->text);
        report_note(unit, spawn->first, "declare '%s' before the scope, and return after it",
                    result->name->text);
        return;
    }
}

static void check_dropped_task(struct unit *unit, const struct node *task) {
    if (!is_discarded(task)) return;
    report(unit, SEVERITY_WARNING, task->first, "this task is never run, nor freed");
    report_note(unit, task->first, "pass it to coax_run or coax_start, or use co_spawn");
}

void check_traps(struct unit *unit, const struct node *node) {
    switch (node->kind) {
    case NODE_WHILE:
    case NODE_DO:
    case NODE_FOR: check_endless_loop(unit, node); break;
    case NODE_SCOPE: check_dangling_else(unit, node); break;
    case NODE_THIS_SCOPE: check_late_cancel(unit, node); break;
    case NODE_RETURN: check_early_result(unit, node); break;
    case NODE_TASK: check_dropped_task(unit, node); break;
    default: break;
    }
}
