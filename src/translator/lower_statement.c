/* Statements. Each keeps its C form unless something must be hoisted out of its header. */
#include "translator/lowering.h"

#include <string.h>

/* Whether a body without braces is still one statement when lowered. A chain of else-ifs must stay
 * flat, since compilers limit how deep braces go. */
static bool stays_one_statement(const struct node *block) {
    if (block->slots || block->parent->kind == NODE_DEFER || block->parent->kind == NODE_SCOPE)
        return false;
    if (!(block->effects & (NEEDS_HOISTING | JUMPS))) return true;
    const struct node *only = block->first_child;
    return only->kind == NODE_IF && block->parent->kind == NODE_IF &&
           block->parent->u.branch.otherwise == block && !needs_hoisting(only->u.branch.condition);
}

void lower_block(struct lowering *l, struct node *block, struct node *scope) {
    bool has_braces = block->u.block.has_braces;
    if (has_braces) copy_tokens(l, block->first, block->first);
    struct region *region = open_region(l, block, !has_braces && !stays_one_statement(block));
    region->scope = scope;
    region->shields = l->shields;
    for_each_child (statement, block) lower_statement(l, statement);
    l->at = block->last;
    close_region(l, region);
    if (has_braces) copy_tokens(l, block->last, block->last);
}

static void lower_if(struct lowering *l, struct node *node) {
    struct node *otherwise = node->u.branch.otherwise;
    struct label *skip = new_label(l, NULL, NULL);
    hoist(l, node->u.branch.condition);
    copy_part(l, node, node->first, node->u.branch.then->first - 1);
    flow_branch(l, skip);
    lower_block(l, node->u.branch.then, NULL);
    if (otherwise) {
        struct label *end = new_label(l, NULL, NULL);
        flow_jump(l, end);
        flow_place(l, skip);
        copy_tokens(l, otherwise->first - 1, otherwise->first - 1);
        lower_block(l, otherwise, NULL);
        skip = end;
    }
    flow_place(l, skip);
}

void begin_loop(struct lowering *l, struct node *loop) {
    loop->u.loop.break_label = new_label(l, "break", loop->first);
    loop->u.loop.continue_label = new_label(l, "continue", loop->first);
}

/* A switch has no continue, so that label serves as the place from which its cases are reached. */
static void lower_switch(struct lowering *l, struct node *node) {
    begin_loop(l, node);
    hoist(l, node->u.loop.condition);
    copy_part(l, node, node->first, node->u.loop.body->first - 1);
    flow_place(l, node->u.loop.continue_label);
    flow_jump(l, node->u.loop.has_default ? NULL : node->u.loop.break_label);
    lower_block(l, node->u.loop.body, NULL);
    generate_label(l, node->u.loop.break_label);
}

static void place_jump_target(struct lowering *l, struct node *node, struct label *label) {
    label->block->is_jump_target = true;
    flow_place(l, label);
    copy_part(l, node, node->first, node->last);
    if (!node->next || (node->next->kind != NODE_CASE && node->next->kind != NODE_LABEL))
        generate(l, ";");
}

static void lower_case(struct lowering *l, struct node *node) {
    struct label *label = new_label(l, NULL, NULL);
    add_edge(l, node->u.target->u.loop.continue_label->block, label->block);
    place_jump_target(l, node, label);
}

struct label *label_of(struct lowering *l, struct symbol *symbol) {
    if (!symbol->label || symbol->label->owner != l->out) {
        symbol->label = new_label(l, NULL, symbol->node->first);
        symbol->label->spelling = symbol->spelling;
    }
    return symbol->label;
}

static void lower_label(struct lowering *l, struct node *node) {
    struct symbol *symbol = node->first->symbol;
    for (struct region *region = l->region; region && symbol->last_goto; region = region->outer)
        if (!region->last_goto || region->last_goto < symbol->last_goto)
            region->last_goto = symbol->last_goto;
    struct label *label = label_of(l, symbol);
    label->block->is_reachable = true; /* perhaps by a goto still to come */
    place_jump_target(l, node, label);
}

static struct label *begin_iteration(struct lowering *l) {
    struct label *top = new_label(l, NULL, NULL);
    top->block->is_reachable = true; /* perhaps by a jump into the body */
    flow_place(l, top);
    return top;
}

static void branch_on_condition(struct lowering *l, struct node *loop) {
    if (!is_always_true(loop->u.loop.condition)) flow_branch(l, loop->u.loop.break_label);
}

static void lower_body(struct lowering *l, struct node *loop) {
    struct label *next = loop->u.loop.continue_label;
    generate_if(l, &next->is_used, "{\n");
    lower_block(l, loop->u.loop.body, NULL);
    generate_label(l, next);
    generate_if(l, &next->is_used, "}\n");
}

static void test_in_body(struct lowering *l, struct node *loop) {
    struct node *condition = loop->u.loop.condition;
    if (!condition) return;
    l->at = condition->first;
    generate(l, "if (!$r) break;\n", evaluate_truth(l, condition));
    branch_on_condition(l, loop);
}

/* while (co_await a()) s;          =>  for (;;) { again: t = a(); if (!t) break; s; goto again; }
 * for (; c; i += co_await b()) s;  =>  ... if (!c) break; s; next: t = b(); i += t; goto again; }
 */
static void lower_opened_loop(struct lowering *l, struct node *loop) {
    copy_as(l, loop->first, "for");
    generate(l, " (; 1;) {\n");
    struct region *region =
        open_region(l, loop->u.loop.condition ? loop->u.loop.condition : loop->u.loop.step, false);
    region->first = loop->first;
    region->last = loop->last;
    region->extent.slot_owner = loop; /* a plain break leaves it, so it can have no cleanup */
    /* Going round by goto keeps the header's compound literals alive, as they were. */
    struct label *top = new_label(l, "again", NULL);
    top->block->is_reachable = true;
    generate_label(l, top);
    if (loop->kind != NODE_DO) test_in_body(l, loop);
    lower_block(l, loop->u.loop.body, NULL);
    generate_label(l, loop->u.loop.continue_label);
    if (loop->kind == NODE_DO) test_in_body(l, loop);
    if (loop->u.loop.step) discard(l, loop->u.loop.step);
    generate_goto(l, top);
    close_region(l, region);
    generate(l, "}\n");
}

static void lower_do(struct lowering *l, struct node *loop) {
    copy_tokens(l, loop->first, loop->first);
    struct label *top = begin_iteration(l);
    lower_body(l, loop);
    copy_part(l, loop, loop->u.loop.body->last + 1, loop->last);
    branch_on_condition(l, loop);
    flow_jump(l, top);
}

/* Copies the header from `rest` on. A for's step comes before the body in the text. */
static void lower_tested_loop(struct lowering *l, struct node *loop, struct token *rest) {
    struct node *step = loop->u.loop.step;
    struct token *header_end = loop->u.loop.body->first - 1;
    struct label *top = begin_iteration(l);
    copy_part(l, loop, rest, step ? step->first - 1 : header_end);
    branch_on_condition(l, loop);
    if (step) {
        struct label *body = new_label(l, NULL, NULL);
        struct label *before_step = new_label(l, NULL, NULL);
        flow_jump(l, body);
        flow_place(l, before_step);
        copy_part(l, loop, step->first, header_end);
        flow_jump(l, top);
        flow_place(l, body);
        top = before_step;
    }
    lower_body(l, loop);
    flow_jump(l, top);
}

static bool is_opened(const struct node *loop) {
    return needs_hoisting(loop->u.loop.condition) || needs_hoisting(loop->u.loop.step);
}

static void lower_loop(struct lowering *l, struct node *loop) {
    struct node *init = loop->u.loop.init;
    bool moves_init = init && (is_opened(loop) || needs_hoisting(init) ||
                               (init->kind == NODE_DECLARATION && !is_simple_declaration(init)));
    begin_loop(l, loop);
    struct region *region = open_region(l, loop, moves_init || loop->slots);
    if (moves_init) lower_statement(l, init);

    if (is_opened(loop)) {
        lower_opened_loop(l, loop);
    } else if (loop->kind == NODE_DO) {
        lower_do(l, loop);
    } else if (init) {
        copy_tokens(l, loop->first, init->first - 1);
        if (moves_init) generate(l, ";");
        else lower_statement(l, init);
        lower_tested_loop(l, loop, init->last + 1);
    } else {
        lower_tested_loop(l, loop, loop->first);
    }
    generate_label(l, loop->u.loop.break_label);
    close_region(l, region);
}

static void lower_jump(struct lowering *l, struct node *node, struct label *to, bool can_stay) {
    if (!can_stay || has_cleanup_before(l, to)) {
        leave_to(l, to);
        return;
    }
    copy_tokens(l, node->first, node->last);
    flow_jump(l, to);
}

/* A flattened statement expression may have moved from a loop's header into its body. */
static void lower_break_or_continue(struct lowering *l, struct node *node) {
    const struct node *target = node->u.target;
    if (node->kind == NODE_BREAK)
        lower_jump(l, node, target->u.loop.break_label, !l->flatten_depth);
    else
        lower_jump(l, node, target->u.loop.continue_label,
                   !l->flatten_depth && target->kind != NODE_GENERATOR_LOOP && !is_opened(target));
}

/* coax's own functions that only pass a result on leave no frame, and so no line in a trace. Not
 * before storage is chosen, which must see that the callee may keep the address of a local. */
static bool is_forwarding(const struct lowering *l, const struct node *value) {
    return value->kind == NODE_AWAIT && is_part_of_coax(l->function) && l->function->has_storage &&
           is_same_arithmetic(value->type, l->function->result);
}

static void lower_direct_return(struct lowering *l, struct node *node) {
    struct node *value = node->u.operand;
    if (value && is_forwarding(l, value)) {
        struct node *call = ungrouped(value->u.operand);
        hoist(l, call);
        copy_as(l, node->first, "return ");
        copy_call(l, call, "coax__cx");
        generate(l, ";\n");
    } else {
        if (value) hoist(l, value);
        copy_part(l, node, node->first, node->last);
    }
    flow_jump(l, NULL);
}

static void lower_return(struct lowering *l, struct node *node) {
    struct node *value = node->u.operand;
    if (l->self) {
        return_status(l, NULL);
        return;
    }
    if (!has_cleanup_before(l, NULL) && (l->result || !value)) {
        lower_direct_return(l, node);
        return;
    }
    if (value && l->result) {
        hoist(l, value);
        generate_store(l, l->result, value);
    } else if (value) {
        discard(l, value);
    }
    /* Not valid C, but compilers may let it pass. Theirs is the warning, ours the cleanups. */
    if (l->result ? !value : value && value->type->kind > TYPE_VOID)
        copy_as(l, node->first, value ? "if (0) return 0;" : "if (0) return;");
    leave_to(l, NULL);
}

/* It must stand directly before the next case, and a block's cleanups would come between. */
static bool is_stranded_fallthrough(const struct lowering *l, const struct node *node) {
    const struct attribute *attribute = node->u.specifiers->attributes;
    if (!attribute || strcmp(attribute->name, "fallthrough") != 0) return false;
    return !node->next || node->next->kind != NODE_CASE || l->flatten_depth;
}

static void lower_copied(struct lowering *l, struct node *node) {
    hoist(l, node);
    copy_part(l, node, node->first, node->last);
}

static void lower_expression_statement(struct lowering *l, struct node *node) {
    if (needs_hoisting(node)) {
        discard(l, node->u.operand);
        return;
    }
    lower_copied(l, node);
    if (is_noreturn_call(ungrouped(node->u.operand))) flow_jump(l, NULL);
}

void lower_statement(struct lowering *l, struct node *node) {
    l->at = node->first;
    bool is_loop = node->kind == NODE_WHILE || node->kind == NODE_DO || node->kind == NODE_FOR ||
                   node->kind == NODE_GENERATOR_LOOP;
    if (!is_loop) copy_directives(l, node->first); /* a loop's pragma must stay right before it */
    switch (node->kind) {
    case NODE_BLOCK: lower_block(l, node, NULL); break;
    case NODE_DECLARATION:
        if (is_stranded_fallthrough(l, node)) generate(l, ";");
        else lower_declaration(l, node, NULL);
        break;
    case NODE_EXPRESSION: lower_expression_statement(l, node); break;
    case NODE_INERT:
    case NODE_NESTED_FUNCTION:
    case NODE_COMPUTED_GOTO: lower_copied(l, node); break;
    case NODE_IF: lower_if(l, node); break;
    case NODE_SWITCH: lower_switch(l, node); break;
    case NODE_WHILE:
    case NODE_DO:
    case NODE_FOR: lower_loop(l, node); break;
    case NODE_LABEL: lower_label(l, node); break;
    case NODE_CASE: lower_case(l, node); break;
    case NODE_GOTO: lower_jump(l, node, label_of(l, node->last[-1].symbol), true); break;
    case NODE_BREAK:
    case NODE_CONTINUE: lower_break_or_continue(l, node); break;
    case NODE_RETURN: lower_return(l, node); break;
    case NODE_ASM: lower_asm(l, node); break;
    case NODE_DEFER: add_cleanup(l, (struct cleanup){.kind = CLEANUP_DEFER, .node = node}); break;
    case NODE_SCOPE: lower_scope(l, node); break;
    case NODE_YIELD: lower_yield(l, node); break;
    case NODE_GENERATOR_LOOP: lower_generator_loop(l, node); break;
    default: break; /* __label__, whose labels have been given names of their own */
    }
}
