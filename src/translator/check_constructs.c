/* Is each keyword where it may be, with the operand that it needs? Lowering relies on that. */
#include "translator/diagnostics.h"

static const char *describe_callee(struct unit *unit, const struct node *call) {
    const struct node *callee = ungrouped(call->u.call.callee);
    if (callee->kind != NODE_NAME && callee->kind != NODE_MEMBER) return "this function";
    return arena_format(&unit->arena, "'%s'", spelling_of(unit, callee->last));
}

static const struct token *callee_token(const struct node *call) {
    const struct node *callee = ungrouped(call->u.call.callee);
    return callee->kind == NODE_MEMBER ? callee->last : callee->first;
}

static void suggest_async(struct unit *unit, const struct function *function) {
    const char *name = function->name->name->text;
    if (is_one_of(name, "main")) report_note(unit, function->name, "write 'co_async int main'");
    else if (is_generator(function))
        report_note(unit, function->name, "add co_async to '%s'", name);
    else report_note(unit, function->name, "add co_async to '%s', and co_await to its calls", name);
}

static bool require_home_thread(struct unit *unit, const struct node *node, const char *what) {
    const struct node *offload = enclosing(node, NODE_OFFLOAD);
    if (!offload) return true;
    report_error(unit, node->first, "%s inside a co_offload", what);
    report_note(unit, offload->first,
                "this block runs on another thread and cannot suspend: move that out of it");
    return false;
}

static bool require_async(struct unit *unit, const struct function *function,
                          const struct node *node) {
    if (is_async(function)) return require_home_thread(unit, node, spelling_of(unit, node->first));
    report_error(unit, node->first, "%s outside a co_async function",
                 spelling_of(unit, node->first));
    suggest_async(unit, function);
    return false;
}

/* `wanted` is CALL_ASYNC or CALL_GENERATOR. */
static bool require_call(struct unit *unit, const struct token *keyword, const struct node *call,
                         unsigned wanted) {
    const char *name = spelling_of(unit, keyword);
    const char *kind = wanted == CALL_ASYNC ? "co_async function" : "co_generator";
    unsigned style = call_style_of(call);
    if (call->kind == NODE_TRY && is_one_of(name, "co_await co_spawn")) {
        report_error(unit, keyword, "co_try goes before %s", name);
        report_note(unit, call->first, "write 'co_try %s f(...)'", name);
    } else if (call->kind != NODE_CALL) {
        report_error(unit, keyword, "%s needs a call of a %s", name, kind);
        if (keyword->kind == TOKEN_CO_AWAIT)
            report_note(unit, call->first,
                        "to await a lazy task, write 'co_await coax_join(task)'; to use a part of "
                        "a result, write '(co_await f(x)).part'");
        else report_note(unit, call->first, "write the call here, with its arguments");
    } else if (!call->u.call.function) {
        report(unit, SEVERITY_BAD_C, callee_token(call), "%s is not declared as a %s",
               describe_callee(unit, call), kind);
    } else if (wanted == CALL_ASYNC && (style & CALL_GENERATOR)) {
        report_error(unit, keyword, "%s cannot take a generator", name);
        report_note(unit, callee_token(call), "iterate over it: co_for (T value, ...) { }");
    } else if (!(style & wanted)) {
        report_error(unit, keyword, "%s needs a %s, and %s is not one", name, kind,
                     describe_callee(unit, call));
        report_note(unit, callee_token(call), "%s",
                    style == CALL_PLAIN ? "call it as a plain function" : "call it with co_await");
    } else {
        return true;
    }
    return false;
}

static bool has_keyword_for(const struct node *call) {
    const struct node *user = user_of(call);
    if (user->kind == NODE_TRY) /* the wrong order has a message of its own */
        return user_of(user)->kind == NODE_AWAIT || user_of(user)->kind == NODE_SPAWN;
    if (user->kind == NODE_ASSIGN && user_of(user)->kind == NODE_TASK)
        return launch_of(user_of(user)).call == call;
    if (user->kind == NODE_GENERATOR_LOOP) return ungrouped(user->u.loop.condition) == call;
    return user->kind == NODE_AWAIT || user->kind == NODE_SPAWN || user->kind == NODE_TASK ||
           user->kind == NODE_BEGIN;
}

static void check_bare_call(struct unit *unit, const struct function *function,
                            const struct node *call) {
    const struct token *at = callee_token(call);
    const char *callee = describe_callee(unit, call);
    if (call_style_of(call) & CALL_GENERATOR) {
        report_error(unit, at, "%s is a generator, and this call does not iterate over it", callee);
        report_note(unit, at, "write 'co_for (T value, ...) { }', or keep it with co_begin(...)");
        return;
    }
    report_error(unit, at, "%s is co_async, and is called without co_await", callee);
    const struct node *user = user_of(call);
    if (user->kind == NODE_CALL && is_one_of(callee_name(user), "coax_run coax_join coax_start")) {
        report_note(unit, call->first, "%s takes a task: write co_task(...) around the call",
                    callee_name(user));
    } else if (enclosing(call, NODE_OFFLOAD)) {
        report_note(unit, call->first, "move the call out of the co_offload, and await it there");
    } else if (is_async(function)) {
        report_note(unit, call->first, "write co_await before the call");
    } else if (function) {
        report_note(unit, call->first, "outside any task, run it with coax_run(co_task(...))");
        suggest_async(unit, function);
    }
}

static const char *kind_of_function(const struct function *function) {
    return is_async(function) ? "a co_async function" : "a generator";
}

static void check_call(struct unit *unit, const struct function *function,
                       const struct node *call) {
    if (call_style_of(call) != CALL_PLAIN && !has_keyword_for(call))
        check_bare_call(unit, function, call);
    if (!can_suspend(function)) return;
    const char *name = callee_name(call);
    if (is_one_of(name, "alloca __builtin_alloca __builtin_alloca_with_align")) {
        report_error(unit, call->first,
                     "alloca cannot be used in %s: the stack does not outlive a suspension",
                     kind_of_function(function));
        report_note(unit, call->first,
                    "use an array of fixed size, or malloc and 'co_defer free(...)'");
    } else if (is_one_of(name, "setjmp _setjmp sigsetjmp __sigsetjmp __builtin_setjmp")) {
        report_error(unit, call->first,
                     "setjmp cannot be used in %s: the stack does not outlive a suspension",
                     kind_of_function(function));
        report_note(unit, call->first,
                    "move it, with the calls that may longjmp, into a plain function");
    }
}

static void check_can_return_error(struct unit *unit, const struct function *function,
                                   const struct node *node) {
    check_stays_in_defer(unit, node, NULL);
    if (is_generator(function) || may_be_signed_integer(function->result)) return;
    report_error(unit, node->first, "co_try in a function that does not return a signed integer");
    report_note(unit, function->name, "make '%s' return int, or test the result with 'if'",
                function->name->name->text);
}

static void check_try(struct unit *unit, const struct function *function, const struct node *node) {
    check_can_return_error(unit, function, node);
    if (may_be_signed_integer(node->u.operand->type)) return;
    report_error(unit, node->first, "co_try needs a signed integer, which is negative on failure");
    report_note(unit, node->u.operand->first, "this is not one: test it with 'if' instead");
}

static void check_result_place(struct unit *unit, const struct launch *launch) {
    const struct node *place = launch->result ? ungrouped(launch->result) : NULL;
    if (!place || place->kind != NODE_MEMBER || !place->u.member.is_bit_field) return;
    report_error(unit, place->last, "a task cannot store its result in a bit-field");
    report_note(unit, place->last,
                "store it in a variable, and assign that once the task has ended");
}

static void check_spawn(struct unit *unit, const struct function *function,
                        const struct node *node) {
    struct launch launch = launch_of(node);
    if (!require_async(unit, function, node)) return;
    if (!require_call(unit, node->first, launch.call, CALL_ASYNC)) return;
    const struct node *scope = enclosing_scope(node);
    const struct node *defer = enclosing(node, NODE_DEFER);
    const struct node *user = user_of(launch.whole);
    if (!scope) {
        report_error(unit, node->first, "co_spawn outside a scope");
        report_note(unit, node->first,
                    "put it inside 'co_scope { }', which waits for its children");
    } else if (defer && !covers(defer, scope->first)) {
        report_error(unit, node->first, "co_spawn in a co_defer needs a scope inside the defer");
        report_note(unit, defer->first, "write 'co_defer co_scope { ... }'");
    } else if (user->kind != NODE_EXPRESSION &&
               !(user->kind == NODE_CAST && is_discarded(launch.whole))) {
        report_error(unit, node->first,
                     "co_spawn has no value: the result comes when the child ends");
        report_note(unit, scope->first,
                    "declare a variable before the scope, and write 'result = co_spawn f(x);' as a "
                    "statement");
    } else {
        check_result_place(unit, &launch);
        check_lifetimes(unit, function, node);
    }
}

static void check_task(struct unit *unit, const struct function *function,
                       const struct node *node) {
    struct launch launch = launch_of(node);
    if (!require_call(unit, node->first, launch.call, CALL_ASYNC)) return;
    check_result_place(unit, &launch);
    check_lifetimes(unit, function, node);
}

static void check_yield(struct unit *unit, const struct function *function,
                        const struct node *node) {
    const struct node *scope = enclosing_scope(node);
    const struct node *defer = enclosing(node, NODE_DEFER);
    if (!is_generator(function)) {
        report_error(unit, node->first, "co_yield outside a co_generator");
        report_note(unit, function->name,
                    "add co_generator to '%s'; to give other tasks a turn, await coax_reschedule()",
                    function->name->name->text);
    } else if (defer) {
        report_error(unit, node->first, "co_yield inside a co_defer");
        report_note(unit, defer->first,
                    "this also runs when the consumer has gone: yield outside it");
    } else if (scope) {
        report_error(unit, node->first, "co_yield inside a scope");
        report_note(unit, scope->first,
                    "the consumer would run inside this scope: keep the value in a variable, and "
                    "yield it after the scope");
    } else {
        require_home_thread(unit, node, "co_yield");
    }
}

static void check_generator_loop(struct unit *unit, const struct function *function,
                                 const struct node *node) {
    const struct token *keyword = node->first + node->u.loop.propagates;
    const struct node *call = ungrouped(node->u.loop.condition);
    const struct node *initializer = node->u.loop.init->last_child->u.declarator.initializer;
    if (initializer) {
        report_error(unit, initializer->first,
                     "the variable of a co_for cannot have an initializer");
        report_note(unit, initializer->first - 1, "write 'co_for (T value, generator(x))'");
    }
    if (node->u.loop.propagates) check_can_return_error(unit, function, node);
    if (!require_call(unit, keyword, call, CALL_GENERATOR) || !(call_style_of(call) & CALL_ASYNC))
        return;
    if (!is_async(function)) {
        report_error(unit, keyword, "co_for over an async generator outside a co_async function");
        suggest_async(unit, function);
    } else if (require_home_thread(unit, node, "co_for over an async generator") &&
               !node->u.loop.propagates && !node->u.loop.step) {
        report_error(unit, keyword, "an async generator can fail, and this co_for would hide it");
        report_note(unit, keyword,
                    "write 'co_try co_for (...)' to return the error, or 'co_for (..., &status)' "
                    "to keep it");
    }
}

static void check_defer(struct unit *unit, const struct node *node) {
    if (node->parent->u.block.has_braces) return;
    report_error(unit, node->first, "this co_defer is a whole block, so it would run at once");
    report_note(unit, node->first, "to defer on a condition, write 'co_defer if (condition) ...;'");
}

static void check_return(struct unit *unit, const struct function *function,
                         const struct node *node) {
    check_stays_in_defer(unit, node, NULL);
    if (!is_generator(function) || !node->u.operand) return;
    report_error(unit, node->first, "a generator cannot return a value");
    report_note(unit, node->u.operand->first,
                "write 'co_yield value; return;' for a last value, or 'co_try error;' to fail");
}

static void check_nested_function(struct unit *unit, const struct function *function,
                                  const struct node *node) {
    const struct token *name = node->last_child->u.declarator.symbol->token;
    const struct token *keyword = node->first;
    while (keyword <= node->last && !is_coax_keyword(keyword)) keyword++;
    if (can_suspend(function))
        report_error(unit, name, "%s cannot contain a nested function", kind_of_function(function));
    else if (keyword <= node->last)
        report_error(unit, keyword, "%s cannot be used in a nested function",
                     spelling_of(unit, keyword));
    else return;
    report_note(unit, name, "move '%s' to file scope", name->name->text);
}

static void check_evaluated(struct unit *unit, const struct function *function,
                            const struct node *node) {
    switch (node->kind) {
    case NODE_CALL: check_call(unit, function, node); break;
    case NODE_AWAIT:
        if (require_async(unit, function, node))
            require_call(unit, node->first, ungrouped(node->u.operand), CALL_ASYNC);
        break;
    case NODE_TRY: check_try(unit, function, node); break;
    case NODE_SPAWN: check_spawn(unit, function, node); break;
    case NODE_TASK: check_task(unit, function, node); break;
    case NODE_BEGIN:
        require_call(unit, node->first, ungrouped(node->u.operand), CALL_GENERATOR);
        break;
    case NODE_THIS_SCOPE:
        if (!require_home_thread(unit, node, "co_this_scope") || enclosing_scope(node)) break;
        report_error(unit, node->first, "co_this_scope outside a scope of this function");
        report_note(unit, node->first,
                    "put it inside 'co_scope { }', or take the scope as a parameter");
        break;
    case NODE_SCOPE:
    case NODE_OFFLOAD: require_async(unit, function, node); break;
    case NODE_YIELD: check_yield(unit, function, node); break;
    case NODE_GENERATOR_LOOP: check_generator_loop(unit, function, node); break;
    case NODE_DEFER: check_defer(unit, node); break;
    case NODE_RETURN: check_return(unit, function, node); break;
    case NODE_BREAK:
    case NODE_CONTINUE: check_stays_in_defer(unit, node, node->u.target); break;
    case NODE_NESTED_FUNCTION: check_nested_function(unit, function, node); break;
    case NODE_COMPUTED_GOTO:
        if (!can_suspend(function)) break;
        report_error(unit, node->first, "a computed goto cannot be used in %s",
                     kind_of_function(function));
        report_note(unit, node->first, "use a switch, or move this code into a plain function");
        break;

    default: break;
    }
}

static bool is_in_static_declaration(const struct node *node) {
    for (; node->parent && node->parent->kind != NODE_BLOCK; node = node->parent) continue;
    return node->kind == NODE_DECLARATION && node->u.specifiers->is_static;
}

void check_constructs(struct unit *unit, const struct function *function, const struct node *node) {
    bool is_coax_expression = node->kind >= NODE_AWAIT && node->kind <= NODE_THIS_SCOPE;
    if (!node->is_unevaluated && is_coax_expression &&
        (!function || is_in_static_declaration(node))) {
        report_error(unit, node->first, "%s is not a constant expression",
                     spelling_of(unit, node->first));
        report_note(unit, node->first, "assign the value in a statement of a function");
    } else if (!node->is_unevaluated) {
        check_evaluated(unit, function, node);
        check_conversions(unit, node);
        check_traps(unit, node);
    }
    for_each_child (child, node) check_constructs(unit, function, child);
}

void check_definition(struct unit *unit, const struct function *function) {
    if (is_generator(function) && function->result->kind == TYPE_VOID) {
        report_error(unit, function->name, "a generator cannot yield void");
        report_note(unit, function->name, "give it the type of its values, such as int");
    }
    if (can_suspend(function) && is_one_of(function->name->name->text, "main") &&
        (is_generator(function) || !is_same_arithmetic(function->result, &type_int))) {
        report_error(unit, function->name, "main must return int, and cannot be a generator");
        report_note(unit, function->first, "write 'co_async int main'");
    }
}
