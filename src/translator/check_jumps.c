/* A jump must not enter a scope, a defer, an offload or a co_for, leave a defer, or pass over one.
 */
#include "translator/diagnostics.h"

void check_stays_in_defer(struct unit *unit, const struct node *jump, const struct node *target) {
    const struct node *defer = enclosing(jump, NODE_DEFER);
    if (!defer || (target && covers(defer, target->first))) return;
    report_error(unit, jump->first, "%s would jump out of a co_defer",
                 spelling_of(unit, jump->first));
    report_note(unit, defer->first, "a defer must run to its end: use 'if' to skip the rest of it");
}

/* The construct that must be entered from its top to reach `inner`, its child; or NULL. */
static const struct node *guard_above(const struct node *inner) {
    const struct node *outer = inner->parent;
    bool guards = outer->kind == NODE_DEFER || outer->kind == NODE_GENERATOR_LOOP ||
                  outer->kind == NODE_OFFLOAD ||
                  (outer->kind == NODE_SCOPE && outer->u.scope.body == inner);
    return guards ? outer : NULL;
}

static const struct token *start_of(const struct jump *jump) {
    return jump->label ? jump->from->first : jump->case_label->first;
}

static void report_entry(struct unit *unit, const struct jump *jump, const struct node *guard) {
    const struct token *keyword = guard->first + (guard->first->kind == TOKEN_CO_TRY);
    report_error(unit, start_of(jump), "this %s jumps into a %s", jump->label ? "goto" : "case",
                 spelling_of(unit, keyword));
    report_note(unit, keyword, "it must be entered here: put the label before it");
}

static void report_passing(struct unit *unit, const struct jump *jump, const struct node *defer) {
    report_error(unit, start_of(jump), "this %s jumps past a co_defer",
                 jump->label ? "goto" : "case");
    bool goes_back = jump_target(jump)->first < defer->first;
    report_note(
        unit, defer->first,
        "put this defer, with the code that it cleans up after, in braces that %s the label",
        goes_back ? "begin after" : "end before");
}

static const struct node *child_around(const struct node *outer, const struct node *inner) {
    while (inner->parent != outer) inner = inner->parent;
    return inner;
}

static void check_jump(struct unit *unit, const struct jump *jump) {
    const struct node *target = jump_target(jump);
    if (!target) {
        report(unit, SEVERITY_BAD_C, jump->label, "there is no label '%s'",
               jump->label->name->text);
        return;
    }
    if (jump->label) check_stays_in_defer(unit, jump->from, target);
    for (const struct node *inner = target; !covers(inner, jump->from->first);
         inner = inner->parent) {
        const struct node *outer = inner->parent;
        const struct node *passed = inner->defer_before;
        if (guard_above(inner)) {
            report_entry(unit, jump, outer);
            return;
        }
        if (outer->kind == NODE_BLOCK && covers(outer, jump->from->first)) {
            const struct node *from = child_around(outer, jump->from);
            if (from->kind == NODE_DEFER || from->defer_before == passed) return;
            if (from->first > inner->first) passed = from->defer_before;
        }
        if (passed) {
            report_passing(unit, jump, passed);
            return;
        }
    }
}

/* Two places with the same answer have the same clean-up pending. */
static const struct node *innermost_cleanup(const struct node *node) {
    for (; node->parent; node = node->parent) {
        if (node->defer_before) return node->defer_before;
        if (guard_above(node)) return node->parent;
    }
    return NULL;
}

/* `shared` is what all labels whose address is taken have pending, if they agree. */
static void check_computed_gotos(struct unit *unit, const struct node *node,
                                 const struct node *shared, bool labels_agree) {
    if (node->kind == NODE_COMPUTED_GOTO && (!labels_agree || innermost_cleanup(node) != shared)) {
        report_error(unit, node->first,
                     "this computed goto may jump past a co_defer or out of a co_for");
        report_note(unit, node->first,
                    "keep it in one block with its labels, after that block's defers");
    }
    for_each_child (child, node) check_computed_gotos(unit, child, shared, labels_agree);
}

void check_jumps(struct unit *unit, const struct function *function) {
    for (size_t i = 0; i < function->jumps.count; i++) check_jump(unit, &function->jumps.items[i]);

    if (!function->label_addresses.count || can_suspend(function)) return;
    const struct node *shared = NULL;
    bool labels_agree = true;
    for (size_t i = 0; i < function->label_addresses.count; i++) {
        const struct node *label = function->label_addresses.items[i]->symbol->node;
        const struct node *cleanup = label ? innermost_cleanup(label) : NULL;
        labels_agree &= !i || cleanup == shared;
        shared = cleanup;
    }
    check_computed_gotos(unit, function->body, shared, labels_agree);
}
