#include "translator/ast.h"

#include <string.h>

struct node *ungrouped(const struct node *node) {
    while (node->kind == NODE_GROUP) node = node->u.operand;
    return (struct node *)node;
}

struct node *user_of(const struct node *node) {
    struct node *user = node->parent;
    while (user->kind == NODE_GROUP) user = user->parent;
    return user;
}

struct node *enclosing(const struct node *node, enum node_kind kind) {
    struct node *outer = node->parent;
    while (outer && outer->kind != kind) outer = outer->parent;
    return outer;
}

struct node *enclosing_scope(const struct node *node) {
    for (; node->parent; node = node->parent)
        if (node->parent->kind == NODE_SCOPE && node->parent->u.scope.body == node)
            return node->parent;
    return NULL;
}

struct symbol *named_symbol(const struct node *node) {
    node = ungrouped(node);
    return node->kind == NODE_NAME ? node->first->symbol : NULL;
}

const char *callee_name(const struct node *call) {
    const struct node *callee = ungrouped(call->u.call.callee);
    return callee->kind == NODE_NAME ? callee->first->name->text : "";
}

bool is_mentioned(const struct symbol *symbol, const struct token *first,
                  const struct token *last) {
    for (const struct token *token = first; token <= last; token++)
        if (token->symbol == symbol) return true;
    return false;
}

unsigned call_style_of(const struct node *node) {
    if (node->kind != NODE_CALL || !node->u.call.function) return CALL_PLAIN;
    return node->u.call.function->u.signature->style;
}

struct node *value_of_block(const struct node *block) {
    const struct node *last = block->last_child;
    while (last && last->kind == NODE_INERT && last->first == last->last) last = last->previous;
    return last && last->kind == NODE_EXPRESSION ? last->u.operand : NULL;
}

bool is_noreturn_call(const struct node *node) {
    if (node->kind != NODE_CALL) return false;
    const struct symbol *callee = named_symbol(node->u.call.callee);
    if (callee) return callee->is_noreturn;
    return is_one_of(callee_name(node), "__builtin_unreachable __builtin_trap __builtin_abort");
}

bool is_always_true(const struct node *condition) {
    if (!condition) return true;
    condition = ungrouped(condition);
    const struct token *token = condition->first;
    if (token != condition->last) return false;
    if (token->name) return !token->symbol && strcmp(token->name->text, "true") == 0;
    return token->length == 1 && *token->text == '1';
}

const struct node *jump_target(const struct jump *jump) {
    return jump->label ? jump->label->symbol->node : jump->case_label;
}

static bool is_before(const struct node *label, const struct node *node,
                      const struct node *region) {
    return label && label->first <= node->first && covers(region, label->first);
}

bool may_repeat(const struct function *function, const struct node *node,
                const struct node *region) {
    for (const struct node *inner = node; inner->parent && inner != region; inner = inner->parent)
        if (is_loop(inner)) return true;
    for (size_t i = 0; i < function->jumps.count; i++) {
        const struct jump *jump = &function->jumps.items[i];
        if (jump->from->last >= node->first && jump->label &&
            is_before(jump_target(jump), node, region))
            return true;
    }
    for (size_t i = 0; i < function->label_addresses.count; i++)
        if (is_before(function->label_addresses.items[i]->symbol->node, node, region)) return true;
    return false;
}

bool is_discarded(const struct node *expression) {
    const struct node *user = user_of(expression);
    switch (user->kind) {
    case NODE_CAST: return user->type->kind == TYPE_VOID;
    case NODE_COMMA: return !covers(user->last_child, expression->first) || is_discarded(user);
    case NODE_FOR: return user->u.loop.step && covers(user->u.loop.step, expression->first);
    case NODE_EXPRESSION:
        return user->parent->kind != NODE_BLOCK || !user->parent->parent ||
               user->parent->parent->kind != NODE_STATEMENT_EXPRESSION ||
               value_of_block(user->parent) != user->u.operand ||
               is_discarded(user->parent->parent);
    default: return false;
    }
}

struct node *spawn_in(const struct node *expression) {
    struct node *node = ungrouped(expression);
    while (node->kind == NODE_TRY || node->kind == NODE_ASSIGN)
        node = ungrouped(node->kind == NODE_TRY ? node->u.operand : node->u.binary.right);
    return node->kind == NODE_SPAWN ? node : NULL;
}

struct launch launch_of(const struct node *spawn_or_task) {
    struct launch launch = {.call = ungrouped(spawn_or_task->u.operand),
                            .whole = (struct node *)spawn_or_task};
    if (spawn_or_task->kind == NODE_TASK) {
        if (launch.call->kind != NODE_ASSIGN) return launch;
        launch.result = launch.call->u.binary.left;
        launch.call = ungrouped(launch.call->u.binary.right);
        return launch;
    }
    for (;;) {
        struct node *user = user_of(launch.whole);
        if (user->kind == NODE_TRY && !launch.fails_fast) launch.fails_fast = true;
        else if (user->kind == NODE_ASSIGN && !launch.result &&
                 ungrouped(user->u.binary.right) == launch.whole)
            launch.result = user->u.binary.left;
        else return launch;
        launch.whole = user;
    }
}
