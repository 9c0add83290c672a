/* Loops. One whose header has something to hoist is opened up, so that the test is in its body. */
#include "translator/lowering.h"

void begin_loop(struct lowering *l, struct node *loop) {
    loop->u.loop.break_label = new_label(l, "break", loop->first);
    loop->u.loop.continue_label = new_label(l, "continue", loop->first);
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
 * A for's step, and a do's test, come after s. */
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

bool is_opened(const struct node *loop) {
    return needs_hoisting(loop->u.loop.condition) || needs_hoisting(loop->u.loop.step);
}

void lower_loop(struct lowering *l, struct node *loop) {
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
