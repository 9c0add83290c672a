/* Scopes, spawns and lazy tasks. The innermost scope is always the context's, so none is named. */
#include "translator/launching.h"

void lower_scope(struct lowering *l, struct node *node) {
    struct node *argument = node->u.scope.argument;
    if (argument) hoist(l, argument);
    l->at = node->first;
    if (node->u.scope.otherwise)
        generate(l, "int $w;\n", node->value = new_temporary(l, "expired", &type_int));
    generate_fact(l, "scope", "", "sizeof(coax_scope)", NULL);
    struct parallel *parallel = NULL;
    switch (node->first->kind) {
    case TOKEN_CO_PARALLEL: parallel = enter_parallel(l, node); break;
    case TOKEN_CO_TIMEOUT: generate(l, "coax__enter_timeout(coax__cx, ($e));\n", argument); break;
    case TOKEN_CO_RACE: generate(l, "coax__enter_race(coax__cx, ($e));\n", argument); break;
    case TOKEN_CO_SHIELD: generate(l, "coax__enter_scope(coax__cx, COAX__SHIELD_SCOPE);\n"); break;
    default: generate(l, "coax__enter_scope(coax__cx, COAX__PLAIN_SCOPE);\n");
    }
    node->u.scope.parallel = parallel;
    lower_block(l, node->u.scope.body, node);
    if (!node->u.scope.otherwise) return;

    struct label *in_time = new_label(l, NULL, NULL);
    generate(l, "if ($r) ", node->value);
    flow_branch(l, in_time);
    lower_block(l, node->u.scope.otherwise, NULL);
    flow_place(l, in_time);
}

void wait_for_children(struct lowering *l) {
    generate(l, "while (coax__join_scope(coax__cx)) ");
    generate_site(l, SITE_AWAIT, NULL);
}

static bool is_left_by_return(const struct region *region) {
    for (size_t i = 0; i < region->destinations.count; i++)
        if (!region->destinations.items[i]) return true;
    return false;
}

static bool has_scope(const struct region *region) {
    return !region->parallel || region->parallel->has_scope;
}

/* An error on its way out counts as the scope's failure if it is the first, so that it is not
 * replaced by the cancellation that it causes. */
void join_scope(struct lowering *l, struct region *region) {
    if (!region->has_children) return;
    bool returns_status =
        l->result && (l->result->type->kind == TYPE_SIGNED || l->result->type->kind == TYPE_NUMBER);
    if (returns_status && is_left_by_return(region)) {
        region->needs_route = true;
        generate(l, "if ($r == $u && $r < 0) ", region->route, route_to(l, region, NULL),
                 l->result);
        if (has_scope(region)) generate(l, "coax__fail_scope(coax__cx->scope, $r);\n", l->result);
        else cancel_queued_children(l, region->parallel);
    }
    if (region->parallel) run_queued_children(l, region);
    if (has_scope(region)) wait_for_children(l);
    if (!region->fails_fast) return;
    region->needs_route = true;
    generate(l, "if (coax__cx->scope->failure) {\n$n = coax__cx->scope->failure;\n$n = $u;\n}\n",
             l->result, region->route, route_to(l, region, NULL));
}

void leave_scope_region(struct lowering *l, struct region *region, bool has_run_cleanups) {
    /* Whoever has the scope's address may have started a task while the defers ran. */
    if (region->is_shared && has_run_cleanups) wait_for_children(l);
    if (region->scope->u.scope.otherwise) generate(l, "$w = ", region->scope->value);
    if (has_scope(region)) generate(l, "coax__leave_scope(coax__cx);\n");
}

static struct region *innermost_scope(const struct lowering *l) {
    struct region *region = l->region;
    while (!region->scope) region = region->outer;
    region->has_children = true;
    return region;
}

void hoist_this_scope(struct lowering *l, struct node *node) {
    struct region *region = innermost_scope(l);
    region->is_shared = true;
    generate(l, "coax_scope *$w = coax__cx->scope", stand_in_for(l, node, "scope"));
    for (unsigned i = region->shields; i < l->shields; i++) generate(l, "->parent");
    generate(l, ";\n");
}

/* An expression for the representation of a value, as <coax/abi_task.h> numbers them. */
static const char *type_code(struct lowering *l, const struct type *type, const char *value) {
    if (type->kind == TYPE_VOID || type->kind >= TYPE_POINTER) return "COAX__OTHER_TYPE";
    if (type->kind == TYPE_SIGNED && type->u.code) return type->u.code;
    return arena_format(
        l->arena,
        "_Generic(%s, _Bool: COAX__BOOL, char: COAX__CHAR, signed char: COAX__SIGNED_CHAR, "
        "unsigned char: COAX__UNSIGNED_CHAR, short: COAX__SHORT, "
        "unsigned short: COAX__UNSIGNED_SHORT, int: COAX__INT, unsigned: COAX__UNSIGNED, "
        "long: COAX__LONG, unsigned long: COAX__UNSIGNED_LONG, long long: COAX__LONG_LONG, "
        "unsigned long long: COAX__UNSIGNED_LONG_LONG, float: COAX__FLOAT, "
        "double: COAX__DOUBLE, long double: COAX__LONG_DOUBLE, default: COAX__OTHER_TYPE)",
        value);
}

/* Tasks pile up only in a loop that their scope encloses. */
static void state_launch(struct lowering *l, const struct node *node, const struct launch *parts) {
    bool is_spawn = node->kind != NODE_TASK;
    const struct node *outer = is_spawn ? enclosing_scope(node) : NULL;
    bool repeats = may_repeat(l->function, node, outer ? outer : l->function->body);
    int words = 1 + !!parts->result + (outer && outer->first->kind == TOKEN_CO_RACE);
    generate_fact(l, is_spawn ? "spawn" : "task", direct_callee(parts->call),
                  "sizeof(coax__strand)", NULL);
    generate_fact(l, "ending", repeats ? "repeated" : "",
                  arena_format(l->arena, "%d * sizeof(coax__word)", words), NULL);
}

static struct launched evaluate_operands(struct lowering *l, struct node *node) {
    struct launched launched = {.parts = launch_of(node), .id = ++l->next_id};
    if (launched.parts.result) hoist(l, launched.parts.result);
    hoist(l, launched.parts.call);
    l->at = node->first;
    state_launch(l, node, &launched.parts);
    if (launched.parts.result)
        generate(l, "__auto_type $w = &($e);\n",
                 launched.place = new_temporary(l, "place", &type_pointer), launched.parts.result);
    return launched;
}

static void generate_types(struct lowering *l, const struct launched *launched) {
    const char *value = launched->value ? launched->value->spelling : "";
    const char *from = type_code(l, launched->parts.call->type, value);
    const char *to = "COAX__OTHER_TYPE";
    if (launched->place)
        to = type_code(l, launched->parts.result->type,
                       arena_format(l->arena, "*%s", launched->place->spelling));
    generate(l, "enum { coax__from_$u = $s, coax__to_$u = $s };\n", launched->id, from,
             launched->id, to);
    if (!launched->place || !launched->value) return;
    generate(
        l,
        "_Static_assert(coax__from_$u ? coax__to_$u : !coax__to_$u && sizeof $n == sizeof *$n, "
        "\"a task cannot convert its result to this type: store it in a variable of its own "
        "type\");\n",
        launched->id, launched->id, launched->id, launched->value, launched->place);
}

void generate_call(struct lowering *l, struct launched *launched, const char *context) {
    struct node *call = launched->parts.call;
    unsigned id = launched->id;
    if (call->type->kind != TYPE_VOID)
        generate(l, "__auto_type $w = ", launched->value = new_temporary(l, "value", call->type));
    copy_call(l, call, context);
    generate(l, ";\n");
    generate_types(l, launched);

    generate(l,
             "static const coax__ending coax__ending_$u = {{coax__child_ended, &$s__coax_function, "
             "$u, 0, 0}, ",
             id, l->function->name->name->text, (unsigned)l->at->line);
    if (launched->place) generate(l, "coax__from_$u == coax__to_$u ? 0 : coax__convert, ", id, id);
    else generate(l, "0, ");
    if (launched->value) generate(l, "sizeof $n", launched->value);
    else generate(l, "0");
    generate(l, ", coax__from_$u, coax__to_$u, $u, $u};\n", id, id, launched->place ? 1U : 0U,
             launched->parts.fails_fast ? 1U : 0U);
    l->out->names_itself = true;
}

const char *place_argument(struct lowering *l, const struct launched *launched) {
    return launched->place ? arena_format(l->arena, "(void *)%s", launched->place->spelling) : "0";
}

static void generate_store_now(struct lowering *l, const struct launched *launched) {
    if (launched->place)
        generate(l, "*$n = $s;\n", launched->place,
                 launched->value ? launched->value->spelling : "(void)0");
}

void finish_inline(struct lowering *l, const struct launched *launched, struct symbol *scope,
                   const char *race_index) {
    struct symbol *value = launched->value;
    unsigned id = launched->id;
    generate_store_now(l, launched);
    if (launched->parts.fails_fast)
        generate(l, "if ($n < 0) coax__child_failed($n, &coax__ending_$u.site, $n);\n", value,
                 scope, id, value);
    else if (!launched->place && value &&
             (value->type->kind == TYPE_SIGNED || value->type->kind == TYPE_NUMBER))
        generate(l,
                 "if (coax__from_$u == COAX__INT && $n < 0) coax__report_unhandled($n, "
                 "&coax__ending_$u.site, $n);\n",
                 id, value, scope, id, value);
    if (race_index) generate(l, "coax__win_race($n, $s);\n", scope, race_index);
}

/* The child is called like any function. Only if it suspends does it become a task. */
void lower_spawn(struct lowering *l, struct node *spawn) {
    struct region *region = innermost_scope(l);
    struct launched launched = evaluate_operands(l, spawn);
    if (launched.parts.fails_fast) {
        region->fails_fast = true;
        route_to(l, region, NULL);
    }
    if (region->parallel) {
        queue_child(l, region->parallel, &launched);
        return;
    }
    struct symbol *scope = new_temporary(l, "scope", &type_pointer);
    struct symbol *parent = new_temporary(l, "parent", &type_pointer);
    const char *race_index = NULL;
    if (region->scope->first->kind == TOKEN_CO_RACE) {
        race_index = new_temporary(l, "index", &type_int)->spelling;
        generate(l, "int $s = (int)coax__cx->scope->started++;\n", race_index);
    }
    generate(l,
             "coax_scope *$n = coax__cx->scope;\ncoax__strand *$n = "
             "coax__cx->strand;\ncoax__cx->strand = 0;\n",
             scope, parent);
    generate_call(l, &launched, "coax__cx");

    generate(l, "if (!coax__cx->cursor) {\ncoax__cx->strand = $n;\n", parent);
    finish_inline(l, &launched, scope, race_index);
    generate(l,
             "} else if (coax__detach_child(coax__cx, $n, $n, &coax__ending_$u, $s, $s), "
             "__builtin_expect(!!coax__cx->cursor, 0)) ",
             parent, scope, launched.id, place_argument(l, &launched),
             race_index ? race_index : "0");
    generate_site(l, SITE_SPAWN, NULL);
}

/* The function is called in a context that makes it save its arguments and return. */
void hoist_task(struct lowering *l, struct node *node) {
    struct launched launched = evaluate_operands(l, node);
    generate_call(l, &launched, "&coax__capturing");
    if (launched.place) generate(l, "if (0) "); /* so that the compiler checks the assignment */
    generate_store_now(l, &launched);
    generate(l, "coax_task *$w = coax__captured_task(&coax__ending_$u, $s);\n",
             stand_in_for(l, node, "task"), launched.id, place_argument(l, &launched));
}
