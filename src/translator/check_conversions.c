/* Async and plain function pointers do not mix: the two kinds take different arguments. */
#include "translator/diagnostics.h"

static const char *describe(const struct type *function) {
    static const char *const names[] = {"a plain function", "a co_async function", "a generator",
                                        "an async generator"};
    return names[function->u.signature->style];
}

/* Finds, at any depth, the first pair of function types that differ in style. */
static bool find_mismatch(const struct type **from, const struct type **to, unsigned *steps_left) {
    const struct type *a = *from;
    const struct type *b = *to;
    for (; a && b && *steps_left; a = a->base, b = b->base, --*steps_left) {
        if (a->kind != TYPE_FUNCTION || b->kind != TYPE_FUNCTION) continue;
        const struct signature *first = a->u.signature;
        const struct signature *second = b->u.signature;
        *from = a;
        *to = b;
        if (first->style != second->style) return true;
        for (size_t i = 0; i < first->parameters.count && i < second->parameters.count; i++) {
            *from = first->parameters.items[i].type;
            *to = second->parameters.items[i].type;
            if (*steps_left > 1 && (--*steps_left, find_mismatch(from, to, steps_left)))
                return true;
        }
    }
    return false;
}

static void check_conversion(struct unit *unit, const struct node *value, const struct type *to) {
    enum { STEPS_MAX = 256 }; /* typedefs can make a type exponentially large */
    if (!to->base || !value->type->base || ungrouped(value)->kind == NODE_SELECTION) return;
    const struct type *from = value_type(&unit->arena, value->type);
    to = value_type(&unit->arena, to);
    unsigned steps_left = STEPS_MAX;
    if (!find_mismatch(&from, &to, &steps_left)) return;
    report_error(unit, value->first, "%s is used where %s is expected", describe(from),
                 describe(to));
    if (to->u.signature->style == CALL_PLAIN && from->u.signature->style == CALL_ASYNC)
        report_note(unit, value->first,
                    "add co_async to the pointer's type; if that type is not yours, pass a plain "
                    "function that calls coax_start(scope, co_task(...))");
    else
        report_note(unit, value->first,
                    "declare the function and the pointer with the same keywords");
}

/* void (*)(void) is C's way to store any function pointer. */
static bool is_generic_function_pointer(const struct type *type) {
    const struct type *function = type->kind == TYPE_POINTER ? called_type(type) : NULL;
    return function && function->base->kind == TYPE_VOID &&
           !function->u.signature->parameters.count && function->u.signature->style == CALL_PLAIN;
}

void check_conversions(struct unit *unit, const struct node *node) {
    if (node->converted_to) check_conversion(unit, node, node->converted_to);
    if (node->kind == NODE_CONDITIONAL && node->u.branch.then)
        check_conversion(unit, node->u.branch.otherwise, node->u.branch.then->type);
    if (node->kind == NODE_CAST && called_type(node->type) &&
        !is_generic_function_pointer(node->type) &&
        !is_generic_function_pointer(node->u.operand->type))
        check_conversion(unit, node->u.operand, node->type);
}
