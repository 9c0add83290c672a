/* A task must not be handed an object that visibly dies before it does. The check goes by syntax
 * alone: it follows no pointer through a variable or a call, and so raises no false alarm. */
#include "translator/diagnostics.h"

#include <string.h>

/* What can be seen of how long a task lives. */
struct reach {
    struct unit *unit;
    const struct function *function;
    const struct node *launch;
    const struct node *scope;    /* it lives until this scope is left */
    const struct symbol *holder; /* or it is stored in this variable */
    bool outlives_function;
    bool waits_for_loop; /* a plain function starts it, so it runs only if that runs a loop */
};

/* The C library's names have no underscore, and those of event loops do. */
static bool may_run_loop(const struct node *call) {
    const struct symbol *callee = named_symbol(call->u.call.callee);
    const char *name = callee_name(call);
    if (call_style_of(call) != CALL_PLAIN || is_one_of(name, "coax_start coax_detach"))
        return false;
    return !callee || !callee->token->in_system_header || strchr(name, '_');
}

/* `comes_later` is set inside a defer, and inside a loop around the launch. */
static bool runs_loop_after(const struct node *launch, const struct node *node, bool comes_later) {
    if (node->kind == NODE_CALL && (comes_later || node->first > launch->last) &&
        may_run_loop(node))
        return true;
    comes_later |= node->kind == NODE_DEFER || (is_loop(node) && covers(node, launch->first));
    for_each_child (child, node)
        if (runs_loop_after(launch, child, comes_later)) return true;
    return false;
}

/* `block` is NULL for the parameters. */
static bool ends_first(const struct reach *reach, const struct node *block) {
    if (reach->outlives_function) return true;
    if (!block) block = reach->function->body;
    if (reach->waits_for_loop) return !runs_loop_after(reach->launch, block, false);
    if (reach->scope) {
        const struct node *body = reach->scope->u.scope.body;
        return block != body && covers(body, block->first);
    }
    const struct symbol *holder = reach->holder;
    if (!holder || !holder->is_automatic || covers(block, holder->token) ||
        block == reach->function->body)
        return false;
    return !is_mentioned(holder, reach->launch->last, block->last) &&
           !enclosing(reach->launch, NODE_DEFER) &&
           !is_mentioned(holder, block->first, user_of(reach->launch)->first - 1);
}

static void suggest_moving(const struct reach *reach, const struct token *at, const char *what) {
    if (reach->scope)
        report_note(reach->unit, at,
                    "declare %s directly in the scope's block or before it, one for each task; or "
                    "pass it by value",
                    what);
    else
        report_note(reach->unit, at, "make %s last as long as the task, or pass it by value", what);
}

static const struct node *whole_object(const struct node *place) {
    for (place = ungrouped(place);;) {
        if (place->kind == NODE_MEMBER && !place->u.member.is_arrow)
            place = ungrouped(place->u.member.record);
        else if (place->kind == NODE_INDEX && place->u.binary.left->type->kind == TYPE_ARRAY)
            place = ungrouped(place->u.binary.left);
        else return place;
    }
}

static void check_object(const struct reach *reach, const struct node *place, const char *use) {
    place = whole_object(place);
    const struct symbol *symbol = named_symbol(place);
    if (symbol && symbol->is_automatic && ends_first(reach, symbol->block)) {
        const char *name = arena_format(&reach->unit->arena, "'%s'", symbol->name->text);
        report_error(reach->unit, place->first, "the task %s %s, which dies before it does", use,
                     name);
        suggest_moving(reach, symbol->token, name);
    } else if ((place->kind == NODE_COMPOUND_LITERAL &&
                ends_first(reach, enclosing(place, NODE_BLOCK))) ||
               place->kind == NODE_CALL) {
        report_error(reach->unit, place->first,
                     "the task %s a temporary object, which dies before it does", use);
        suggest_moving(reach, place->first, "the object");
    }
}

static bool sounds_like_release(const char *function) {
    static const char *const verbs[] = {"free",   "close", "destroy", "release",
                                        "delete", "unmap", "dispose"};
    if (strstr(function, "sem") || strstr(function, "_lock") || starts_with(function, "lock"))
        return false;
    for (size_t i = 0; i < sizeof verbs / sizeof *verbs; i++)
        if (strstr(function, verbs[i])) return true;
    return false;
}

/* Also looks through the _Generic with one choice by which a macro checks a type. */
static const struct node *uncast(const struct node *node) {
    for (node = ungrouped(node);; node = ungrouped(node->last_child))
        if (node->kind != NODE_CAST &&
            !(node->kind == NODE_SELECTION && node->last_child->is_choice &&
              !node->last_child->previous->is_choice))
            return node;
}

/* Whether the tokens from `first` on spell the expression, with the same meaning. */
static bool spells(const struct token *first, const struct node *node) {
    for (const struct token *token = node->first; token <= node->last; token++, first++)
        if (first->length != token->length || first->symbol != token->symbol ||
            memcmp(first->text, token->text, token->length) != 0)
            return false;
    return true;
}

/* A release under an `if` is how ownership is handed over, and does not count. */
static bool releases(const struct node *node, const struct node *pointer) {
    if (node->kind == NODE_IF) return false;
    if (node->kind == NODE_CALL && node->first_child->next &&
        sounds_like_release(callee_name(node))) {
        const struct node *released = uncast(node->first_child->next);
        if (released->last - released->first == pointer->last - pointer->first &&
            spells(released->first, pointer))
            return true;
    }
    for_each_child (child, node)
        if (releases(child, pointer)) return true;
    return false;
}

/* So is `p = NULL` after the spawn. */
static bool is_reassigned(const struct node *pointer, const struct token *first,
                          const struct token *last) {
    for (const struct token *token = first; token < last; token++)
        if (spells(token, pointer) &&
            token[pointer->last - pointer->first + 1].kind == TOKEN_ASSIGN &&
            token[-1].kind != TOKEN_STAR)
            return true;
    return false;
}

static void check_not_released(const struct reach *reach, const struct node *pointer) {
    for (const struct node *block = enclosing(pointer, NODE_BLOCK);
         block && ends_first(reach, block); block = enclosing(block, NODE_BLOCK)) {
        for (const struct node *defer = block->u.block.last_defer; defer;
             defer = defer->defer_before) {
            if (!releases(defer, pointer) ||
                is_reassigned(pointer, reach->launch->last, block->last))
                continue;
            report_error(reach->unit, pointer->last,
                         "the task is handed '%s', which a defer releases before the task ends",
                         pointer->last->name->text);
            report_note(reach->unit, defer->first, "move this defer into the task's own function");
            return;
        }
    }
}

static void check_argument(const struct reach *reach, const struct node *value) {
    value = uncast(value);
    if (value->kind == NODE_ADDRESS) {
        check_object(reach, value->u.operand, "is handed the address of");
    } else if (value->type->kind == TYPE_ARRAY) {
        check_object(reach, value, "is handed the address of");
    } else if ((value->kind == NODE_NAME || value->kind == NODE_MEMBER) &&
               value->type->kind == TYPE_POINTER) {
        check_not_released(reach, value);
    } else if (value->kind == NODE_COMMA) {
        check_argument(reach, value->last_child);
    } else if (value->kind == NODE_CONDITIONAL) {
        if (value->u.branch.then) check_argument(reach, value->u.branch.then);
        check_argument(reach, value->u.branch.otherwise);
    } else if (value->kind == NODE_COMPOUND_LITERAL || value->kind == NODE_INITIALIZER_LIST ||
               (value->kind == NODE_OPERATION && value->type->kind == TYPE_POINTER)) {
        for_each_child (part, value)
            if (part->kind != NODE_UNEVALUATED) check_argument(reach, part);
    }
}

static void find_lazy_reach(struct reach *reach) {
    const struct node *user = user_of(reach->launch);
    if (user->kind == NODE_RETURN) {
        reach->outlives_function = true;
    } else if (user->kind == NODE_ASSIGN) {
        reach->holder = named_symbol(whole_object(user->u.binary.left));
    } else if (user->kind == NODE_CALL && is_one_of(callee_name(user), "coax_start")) {
        reach->waits_for_loop = !can_suspend(reach->function);
        if (ungrouped(user->first_child->next)->kind == NODE_THIS_SCOPE)
            reach->scope = enclosing_scope(user);
    }
}

void check_lifetimes(struct unit *unit, const struct function *function,
                     const struct node *launch) {
    struct reach reach = {.unit = unit, .function = function, .launch = launch};
    if (launch->kind == NODE_SPAWN) reach.scope = enclosing_scope(launch);
    else find_lazy_reach(&reach);
    if (!reach.scope && !reach.holder && !reach.outlives_function && !reach.waits_for_loop) return;

    struct launch parts = launch_of(launch);
    if (parts.result) check_object(&reach, parts.result, "writes its result to");
    for (const struct node *argument = parts.call->first_child->next; argument;
         argument = argument->next)
        if (!argument->converted_to || !is_scalar(argument->converted_to) ||
            argument->converted_to->kind == TYPE_POINTER)
            check_argument(&reach, argument);
}
