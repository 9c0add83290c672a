/* Expressions. Each await, co_try and the like is hoisted into statements before the one that holds
 * it, and a temporary takes its place:
 *
 *     total += co_await f(x) * 2;   =>   t = f(x, cx); if (suspending) { ... }  total += t * 2;
 *
 * That is sound where C leaves the order open. Where it does not, the operands that come first are
 * hoisted too, and gotos skip those that are not evaluated. There are no braces, so that every
 * temporary stays in scope and no compound literal dies early. */
#include "translator/lowering.h"

static void replace_with(struct node *node, struct symbol *value) {
    node->is_hoisted = true;
    node->value = value;
}

struct symbol *stand_in_for(struct lowering *l, struct node *node, const char *purpose) {
    replace_with(node, new_temporary(l, purpose, node->type));
    return node->value;
}

void generate_store(struct lowering *l, struct symbol *to, struct node *value) {
    if (is_scalar(to->type)) generate(l, "$w = ($e);\n", to, value);
    else
        generate(l,
                 "{ __typeof__($n) coax__stored = ($e); __builtin_memcpy(&$w, &coax__stored, "
                 "sizeof coax__stored); }\n",
                 to, value, to);
}

void await_into(struct lowering *l, struct node *node, struct symbol *result) {
    struct node *call = ungrouped(node->u.operand);
    l->at = node->first;
    replace_with(node, result);
    copy_call(l, call, "coax__cx");
    const struct symbol *callee = named_symbol(call->u.call.callee);
    struct site *site = generate_await(l, result, call);
    site->result_is_spilled_size = result && callee && callee->returns_spilled_size;
    if (!is_noreturn_call(call)) return;
    generate(l, "__builtin_unreachable();\n");
    flow_jump(l, NULL);
}

static void hoist_await(struct lowering *l, struct node *node, bool wants_value) {
    hoist(l, ungrouped(node->u.operand));
    l->at = node->first;
    struct symbol *result = NULL;
    if (wants_value && node->type->kind != TYPE_VOID)
        generate(l, "__auto_type $n = ", result = new_temporary(l, "awaited", node->type));
    else if (user_of(node)->kind == NODE_CAST) generate(l, "(void)");
    await_into(l, node, result);
}

/* The comma drops qualifiers, and makes a bit-field a value. */
static struct symbol *evaluate(struct lowering *l, struct node *node, const char *purpose) {
    hoist(l, node);
    struct symbol *value = new_temporary(l, purpose, value_type(l->arena, node->type));
    generate(l, "__auto_type $w = ((void)0, $e);\n", value, node);
    return value;
}

/* Promotes it as an operand of ?: is, which matters for a bit-field. */
static struct symbol *evaluate_operand(struct lowering *l, struct node *node, const char *purpose) {
    if (!is_arithmetic(node->type)) return evaluate(l, node, purpose);
    hoist(l, node);
    struct symbol *value = new_temporary(l, purpose, &type_number);
    generate(l, "__auto_type $w = +($e);\n", value, node);
    return value;
}

/* Not in the condition of an if, which is a block that would end the life of compound literals. */
struct symbol *evaluate_truth(struct lowering *l, struct node *node) {
    hoist(l, node);
    struct symbol *truth = new_temporary(l, "truth", &type_int);
    generate(l, "int $w = !!($e);\n", truth, node);
    return truth;
}

void return_if_negative(struct lowering *l, struct symbol *status) {
    struct label *succeeded = new_label(l, NULL, NULL);
    generate(l, "if (__builtin_expect($r < 0, 0)) {\n", status);
    flow_branch(l, succeeded);
    return_status(l, status);
    generate(l, "}\n");
    flow_place(l, succeeded);
}

static void hoist_try(struct lowering *l, struct node *node) {
    struct node *operand = ungrouped(node->u.operand);
    bool is_await = operand->kind == NODE_AWAIT && operand->type->kind != TYPE_VOID;
    if (is_await) hoist(l, operand);
    replace_with(node, is_await ? operand->value : evaluate(l, operand, "tried"));
    l->at = node->first;
    if (operand->type->kind != TYPE_SIGNED)
        generate(l,
                 "_Static_assert(__builtin_classify_type($n) == 1 && (__typeof__($n))-1 < 0, "
                 "\"co_try needs a signed integer, which is negative on failure\");\n",
                 node->value, node->value);
    return_if_negative(l, node->value);
}

static void skip_if(struct lowering *l, const char *negation, struct symbol *value,
                    struct label *to) {
    generate(l, "if ($s$r) goto $l;\n", negation, value, to);
    flow_branch(l, to);
}

/* a && co_await f()  =>  t = !!a; if (!t) goto done; t = !!co_await f(); done:   (C11 6.5.13) */
static void hoist_logical(struct lowering *l, struct node *node) {
    struct label *done = new_label(l, "decided", NULL);
    bool is_and = node->first_child->last[1].kind == TOKEN_AND;
    struct symbol *value = evaluate_truth(l, node->first_child);
    for (struct node *operand = node->first_child->next; operand; operand = operand->next) {
        skip_if(l, is_and ? "!" : "", value, done);
        hoist(l, operand);
        generate(l, "$w = !!($e);\n", value, operand);
    }
    generate_label(l, done);
    replace_with(node, value);
}

/* c ? co_await f() : b  =>  t = !!c; if (t) { u = co_await f(); }  ...  t ? u : b
 * The operator stays, so the compiler still works out its type. */
static void hoist_conditional(struct lowering *l, struct node *node,
                              void (*lower_arm)(struct lowering *l, struct node *arm)) {
    struct node *condition = node->u.branch.condition;
    struct label *otherwise = new_label(l, "else", NULL);
    struct label *done = new_label(l, "decided", NULL);
    replace_with(condition, evaluate_operand(l, condition, "condition"));
    skip_if(l, "!", condition->value, otherwise);
    if (node->u.branch.then) lower_arm(l, node->u.branch.then);
    generate_goto(l, done);
    generate_label(l, otherwise);
    lower_arm(l, node->u.branch.otherwise);
    generate_label(l, done);
}

/* Numbers can be evaluated in their own branch without changing type, as a null pointer constant
 * would. That spares a second test, and keeps the other branch's variables out of the frame. */
static bool chooses_number(const struct node *node) {
    return node->u.branch.then && is_arithmetic(node->u.branch.then->type) &&
           is_arithmetic(node->u.branch.otherwise->type);
}

static void hoist_number_choice(struct lowering *l, struct node *node) {
    struct label *otherwise = new_label(l, "else", NULL);
    struct label *take_first = new_label(l, "then", NULL);
    struct label *done = new_label(l, "decided", NULL);
    skip_if(l, "!", evaluate_truth(l, node->u.branch.condition), otherwise);
    struct symbol *first = evaluate_operand(l, node->u.branch.then, "first");
    generate_goto(l, take_first);
    generate_label(l, otherwise);
    struct symbol *second = evaluate_operand(l, node->u.branch.otherwise, "second");
    generate(l, "__typeof__(1 ? $n : $n) $w = $r;\n", first, second,
             stand_in_for(l, node, "chosen"), second);
    generate_goto(l, done);
    generate_label(l, take_first);
    generate(l, "$w = $r;\n", node->value, first);
    generate_label(l, done);
}

/* (a, co_await f(), b)  =>  a; t = co_await f();  ...  ((void)0, t, b) */
static void hoist_comma(struct lowering *l, struct node *node) {
    struct node *last_hoisted = node->last_child;
    while (!needs_hoisting(last_hoisted)) last_hoisted = last_hoisted->previous;
    for_each_child (operand, node) {
        if (operand == node->last_child) {
            hoist(l, operand);
        } else {
            discard(l, operand);
            replace_with(operand, NULL);
        }
        if (operand == last_hoisted) break;
    }
}

/* The compiler is asked whether it takes the choice, by the same selection with 1 there, 0
 * elsewhere. */
static void copy_selector(struct lowering *l, struct node *selection, const struct node *chosen) {
    struct token *next = selection->first;
    for_each_child (child, selection) {
        if (!child->is_choice) continue;
        copy_tokens(l, next, child->first - 1);
        generate(l, child == chosen ? "1" : "0");
        next = child->last + 1;
    }
    copy_tokens(l, next, selection->last);
}

static void hoist_selection(struct lowering *l, struct node *node,
                            void (*lower_choice)(struct lowering *l, struct node *choice)) {
    for_each_child (choice, node) {
        if (!choice->is_choice || (lower_choice == hoist && !needs_hoisting(choice))) continue;
        struct label *skip = new_label(l, "unchosen", NULL);
        generate(l, "if (!");
        copy_selector(l, node, choice);
        generate(l, ") goto $l;\n", skip);
        flow_branch(l, skip);
        lower_choice(l, choice);
        generate_label(l, skip);
    }
}

static bool declares_variable_array(const struct node *block) {
    for_each_child (statement, block) {
        if (statement->kind != NODE_DECLARATION) continue;
        for_each_child (child, statement)
            if (child->kind == NODE_DECLARATOR && child->u.declarator.symbol &&
                child->u.declarator.symbol->type->is_variably_modified)
                return true;
    }
    return false;
}

/* Lowers the statements of a statement expression, and returns its value if `last` gives one. */
static struct symbol *lower_inner_statements(struct lowering *l, struct node *block,
                                             struct node *last) {
    struct region *region = open_region(l, block, false);
    struct symbol *value = NULL;
    l->flatten_depth++;
    for_each_child (statement, block) {
        if (last && statement == last->parent) value = evaluate(l, last, "value");
        else lower_statement(l, statement);
    }
    copy_directives(l, block->last);
    close_region(l, region);
    l->flatten_depth--;
    return value;
}

/* Nothing can jump into a statement expression, so its statements join those around it. But nothing
 * can jump past a variable-length array either, so for one of those it keeps its walls. */
static void flatten(struct lowering *l, struct node *node, bool wants_value) {
    struct node *block = node->u.operand;
    struct node *last = value_of_block(block);
    if (!wants_value || (last && (last->type->kind == TYPE_VOID || spawn_in(last)))) last = NULL;
    if (!declares_variable_array(block) || (last && (block->effects & SUSPENDS))) {
        replace_with(node, lower_inner_statements(l, block, last));
        if (node->value) node->value->variable->extent = &l->region->extent;
    } else if (last) {
        struct symbol *value = new_temporary(l, "value", node->type);
        generate(l, "__auto_type $n = ({\n", value);
        struct symbol *inner = lower_inner_statements(l, block, last);
        generate(l, "$n;\n});\n", inner);
        note_event(l, value, EVENT_DEFINITION);
        replace_with(node, value);
    } else {
        generate(l, "{\n");
        replace_with(node, lower_inner_statements(l, block, NULL));
        generate(l, "}\n");
    }
}

static bool hoists_after_first(const struct node *node) {
    for (const struct node *operand = node->first_child->next; operand; operand = operand->next)
        if (needs_hoisting(operand)) return true;
    return false;
}

void hoist(struct lowering *l, struct node *node) {
    if (!needs_hoisting(node)) return;
    if (node->kind == NODE_AWAIT && !node->is_unevaluated) hoist_await(l, node, true);
    else if (node->is_unevaluated)
        for_each_child (child, node) hoist(l, child); /* to array bounds */
    else if (node->kind == NODE_TRY) hoist_try(l, node);
    else if (node->kind == NODE_TASK) hoist_task(l, node);
    else if (node->kind == NODE_BEGIN) hoist_begin(l, node);
    else if (node->kind == NODE_THIS_SCOPE) hoist_this_scope(l, node);
    else if (node->kind == NODE_STATEMENT_EXPRESSION) flatten(l, node, true);
    else if (node->kind == NODE_SELECTION) hoist_selection(l, node, hoist);
    else if (node->kind == NODE_COMMA) hoist_comma(l, node);
    else if (node->kind == NODE_LOGICAL && hoists_after_first(node)) hoist_logical(l, node);
    else if (node->kind == NODE_CONDITIONAL && hoists_after_first(node) && chooses_number(node))
        hoist_number_choice(l, node);
    else if (node->kind == NODE_CONDITIONAL && hoists_after_first(node))
        hoist_conditional(l, node, hoist);
    else
        for_each_child (child, node) hoist(l, child);
}

void discard(struct lowering *l, struct node *node) {
    node = ungrouped(node);
    if (!needs_hoisting(node)) {
        generate(l, node->parent->kind == NODE_EXPRESSION ? "$e;\n" : "(void)($e);\n", node);
        if (is_noreturn_call(node)) flow_jump(l, NULL);
    } else if (spawn_in(node)) {
        lower_spawn(l, spawn_in(node));
    } else if (node->kind == NODE_AWAIT) {
        hoist_await(l, node, false);
    } else if (node->kind == NODE_TRY) {
        hoist(l, node);
    } else if (node->kind == NODE_STATEMENT_EXPRESSION) {
        flatten(l, node, false);
    } else if (node->kind == NODE_CAST && node->type->kind == TYPE_VOID) {
        discard(l, node->u.operand);
    } else if (node->kind == NODE_COMMA) {
        for_each_child (operand, node) discard(l, operand);
    } else if (node->kind == NODE_CONDITIONAL) {
        hoist_conditional(l, node, discard);
    } else if (node->kind == NODE_SELECTION) {
        hoist_selection(l, node, discard);
    } else {
        hoist(l, node);
        generate(l, node->kind == NODE_LOGICAL ? "(void)($e);\n" : "$e;\n", node);
    }
}
