/* Generators. One keeps its frame in its coax__generator, stores each value where `out` points, and
 * sets `status` when it ends. Its first call only saves the arguments. */
#include "translator/lowering.h"

void stop_if_asked(struct lowering *l) {
    struct label *wanted = new_label(l, NULL, NULL);
    generate(l, "if (__builtin_expect(!$r->out, 0)) {\n", l->self);
    flow_branch(l, wanted);
    return_status(l, NULL);
    generate(l, "}\n");
    flow_place(l, wanted);
}

void lower_yield(struct lowering *l, struct node *node) {
    hoist(l, node->u.operand);
    l->at = node->first;
    struct symbol *value = new_temporary(l, "yielded", l->function->result);
    generate(l, "coax__result $w = ($e);\n", value, node->u.operand);
    if (is_scalar(value->type)) generate(l, "*(coax__result *)$r->out = $r;\n", l->self, value);
    else generate(l, "__builtin_memcpy($r->out, &$r, sizeof $n);\n", l->self, value, value);
    generate_site(l, SITE_YIELD, NULL);
    stop_if_asked(l);
}

/* Declares `model` with the type of the generator's values, and returns the generator. */
static struct symbol *begin_generator(struct lowering *l, struct node *call, const char *model) {
    struct symbol *self = new_temporary(l, "generator", &type_pointer);
    generate(l, "coax__generator *$w = coax__new_generator();\n__auto_type $s = ", self, model);
    copy_call(l, call, arena_format(l->arena, "%s, %s->cx", self->spelling, self->spelling));
    generate(l, ";\n");
    generate_fact(l, "generator", direct_callee(call), "sizeof(coax__generator)", NULL);
    return self;
}

void hoist_begin(struct lowering *l, struct node *node) {
    struct node *call = ungrouped(node->u.operand);
    hoist(l, call);
    const char *model = new_temporary(l, "model", call->type)->spelling;
    struct symbol *self = begin_generator(l, call, model);
    generate_fact(l, "kept", "", "0", NULL);
    generate(l, "__typeof__($s) (*$w)[$u] = (void *)$r;\n", model,
             stand_in_for(l, node, "iterator"), call_style_of(call) & CALL_ASYNC ? 2U : 1U, self);
}

static bool awaits_items(const struct node *loop) {
    return call_style_of(ungrouped(loop->u.loop.condition)) & CALL_ASYNC;
}

void stop_generator(struct lowering *l, const struct cleanup *cleanup) {
    if (!awaits_items(cleanup->node)) {
        generate(l, "coax__stop($r);\n", cleanup->symbol);
        return;
    }
    generate(l, "coax__stop_async($r, coax__cx)", cleanup->symbol);
    generate_await(l, NULL, NULL);
}

/* The place for each value. An async generator may fill it after a suspension. */
static struct symbol *new_item(struct lowering *l, struct node *loop) {
    struct symbol *item = new_temporary(l, "item", loop->u.loop.condition->type);
    if (!awaits_items(loop)) return item;
    item->storage = STORAGE_STABLE;
    item->declared_spelling = arena_format(l->arena, "%s__declared", item->spelling);
    return item;
}

static struct symbol *generate_next(struct lowering *l, struct node *loop, struct symbol *self,
                                    struct symbol *item) {
    struct symbol *status = new_temporary(l, "status", &type_int);
    if (!awaits_items(loop)) {
        note_event(l, item, EVENT_DEFINITION);
        generate(l, "int $w = coax__next($r, &$n);\n", status, self, item);
        return status;
    }
    generate(l, "int $n = coax__next_async($r, &$r, coax__cx)", status, self, item);
    generate_await(l, status, NULL);
    return status;
}

static void leave_at_end(struct lowering *l, struct node *loop, struct symbol *status,
                         struct symbol *kept) {
    struct label *has_item = new_label(l, NULL, NULL);
    generate(l, "if ($r <= 0) {\n", status);
    flow_branch(l, has_item);
    if (kept) generate(l, "if ($r) *$n = $r;\n", kept, kept, status);
    if (loop->u.loop.propagates) return_if_negative(l, status);
    generate(l, "break;\n}\n");
    flow_jump(l, loop->u.loop.break_label);
    flow_place(l, has_item);
}

/* co_for (T v, g(x)) s;  =>  { it = begin g(x); co_defer stop(it);
 *                              while (next(it, &item) > 0) { T v = item; s; } } */
void lower_generator_loop(struct lowering *l, struct node *loop) {
    struct node *call = ungrouped(loop->u.loop.condition);
    struct symbol *kept = NULL;
    begin_loop(l, loop);
    struct region *region = open_region(l, loop, true);
    hoist(l, call);
    if (loop->u.loop.step) {
        hoist(l, loop->u.loop.step);
        generate(l, "int *$w = ($e);\n", kept = new_temporary(l, "kept", &type_pointer),
                 loop->u.loop.step);
        generate(l, "if ($r) *$n = 0;\n", kept, kept);
    }
    l->at = loop->first;
    struct symbol *item = new_item(l, loop);
    struct symbol *self = begin_generator(l, call, declared_spelling(item));
    if (item->storage == STORAGE_STABLE) move_to_storage(l, item, NULL);
    add_cleanup(l, (struct cleanup){.kind = CLEANUP_GENERATOR, .node = loop, .symbol = self});

    struct label *top = new_label(l, NULL, NULL);
    copy_as(l, loop->first, "for");
    generate(l, " (; 1;) {\n");
    flow_place(l, top);
    struct region *iteration = open_region(l, loop->u.loop.init, false);
    iteration->last = loop->last;
    leave_at_end(l, loop, generate_next(l, loop, self, item), kept);
    lower_declaration(l, loop->u.loop.init, item);
    lower_block(l, loop->u.loop.body, NULL);
    close_region(l, iteration);
    generate_label(l, loop->u.loop.continue_label);
    generate(l, "}\n");
    flow_jump(l, top);
    generate_label(l, loop->u.loop.break_label);
    close_region(l, region);
}
