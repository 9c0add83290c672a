/* Statements. Each keeps its C form unless something must be hoisted out of its header. */
#include "translator/lowering.h"

#include <string.h>

/* Whether a body without braces is still one statement when lowered. A chain of else-ifs must stay
 * flat, since compilers limit how deep braces go. */
static bool stays_one_statement(const struct node *block) {
    if (block->slots || block->parent->kind == NODE_DEFER || block->parent->kind == NODE_SCOPE ||
        block->parent->kind == NODE_OFFLOAD)
        return false;
    if (!(block->effects & (NEEDS_HOISTING | JUMPS))) return true;
    const struct node *only = block->first_child;
    return only->kind == NODE_IF && block->parent->kind == NODE_IF &&
           block->parent->u.branch.otherwise == block && !needs_hoisting(only->u.branch.condition);
}

static void copy_brace(struct lowering *l, struct token *brace) {
    if (brace->kind == TOKEN_CLOSE_BRACE) generate(l, "\n");
    copy_tokens(l, brace, brace);
    generate(l, "\n");
}

void lower_block(struct lowering *l, struct node *block, struct node *scope) {
    bool has_braces = block->u.block.has_braces;
    if (has_braces) copy_brace(l, block->first);
    struct region *region = open_region(l, block, !has_braces && !stays_one_statement(block));
    region->scope = scope;
    region->parallel = scope ? scope->u.scope.parallel : NULL;
    region->shields = l->shields;
    for_each_child (statement, block) lower_statement(l, statement);
    l->at = block->last;
    close_region(l, region);
    if (has_braces) copy_brace(l, block->last);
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
    if (node->next && (node->next->kind == NODE_CASE || node->next->kind == NODE_LABEL)) return;
    generate(l, ";");
    name_skipped_slots(l, node);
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
        generate_fact(l, "await", direct_callee(call), "0", NULL);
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
    /* A loop's pragma must stay right before it. */
    if (!is_loop(node)) copy_directives(l, node->first);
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
    case NODE_OFFLOAD: lower_offload(l, node); break;
    case NODE_YIELD: lower_yield(l, node); break;
    case NODE_GENERATOR_LOOP: lower_generator_loop(l, node); break;
    default: break; /* __label__, whose labels have been given names of their own */
    }
}
