/* co_parallel. A spawn only pushes its arguments on the thread's deque. The call stands beside it,
 * where its types are in scope, and the end of the block jumps there for each child that is left:
 *
 *     co_parallel {               base = cx->top;
 *         r = co_spawn f(x);      goto push;
 *                                 call:   if (!pop(child)) goto all_stolen;
 *                                         *child->place = f(child->x); goto pop_next;
 *                                 resume: pass on f(child->x); return;    (a thief comes in here)
 *                                 push:   child->place = &r; child->x = x;
 *     }                           pop_next: if (cx->top != base) goto call;
 *                                 if (group) wait for it;
 *
 * The calls use nothing but the child's frame, so the flow graph leaves them out. */
#include "translator/launching.h"

static void survey(struct parallel *parallel, const struct node *block, const struct node *node) {
    bool is_own = (node->kind == NODE_SPAWN || node->kind == NODE_THIS_SCOPE) &&
                  !node->is_unevaluated && enclosing_scope(node) == block;
    if (is_own && node->kind == NODE_SPAWN) parallel->spawn_count++;
    if (is_own && (node->kind == NODE_THIS_SCOPE || launch_of(node).fails_fast))
        parallel->has_scope = true;
    for_each_child (child, node)
        if (child->effects & USES_COAX) survey(parallel, block, child);
}

struct parallel *enter_parallel(struct lowering *l, const struct node *node) {
    struct parallel *parallel = arena_new(l->arena, struct parallel);
    survey(parallel, node, node->u.scope.body);
    if (parallel->has_scope) generate(l, "coax__enter_scope(coax__cx, COAX__PLAIN_SCOPE);\n");
    if (!parallel->spawn_count) return parallel;
    parallel->base = new_temporary(l, "base", &type_pointer);
    parallel->group = new_temporary(l, "group", &type_pointer);
    parallel->pop_next = new_label(l, "pop_next", NULL);
    parallel->all_stolen = new_label(l, "all_stolen", NULL);
    parallel->detached = new_label(l, "detached", NULL);
    generate(l, "char *$n = coax__enter_parallel(coax__cx);\ncoax_scope *$w = $s;\n",
             parallel->base, parallel->group, parallel->has_scope ? "coax__cx->scope" : "0");
    return parallel;
}

static void evict(struct lowering *l, const struct parallel *parallel) {
    generate(l, "$n = coax__evict_children(coax__cx, $n, $r);\n", parallel->group, parallel->base,
             parallel->group);
}

static bool is_queueing(const struct region *region) {
    return region->parallel && region->parallel->spawn_count && !region->has_joined;
}

bool evict_before_site(struct lowering *l) {
    bool has_any = false;
    for (const struct region *region = l->region; region; region = region->outer) {
        if (!is_queueing(region)) continue;
        if (!has_any) generate(l, "{\n");
        has_any = true;
        evict(l, region->parallel);
    }
    return has_any;
}

void rebase_after_site(struct lowering *l) {
    for (const struct region *region = l->region; region; region = region->outer)
        if (is_queueing(region)) generate(l, "$n = coax__cx->top;\n", region->parallel->base);
    generate(l, "}\n");
}

/* An operand of the call whose value is kept in the child's frame. */
struct capture {
    struct node *node;
    struct symbol *value;
    struct node as_it_was;
};

struct queued {
    struct launched *launched;
    struct symbol *child;
    VECTOR(struct capture) captures;
    bool is_in_loop;
};

static bool is_in_loop(const struct node *call) {
    const struct node *block = enclosing_scope(call);
    for (const struct node *outer = call; outer != block; outer = outer->parent)
        if (is_loop(outer)) return true;
    return false;
}

/* A constant stays in the call, where a 0 is still a null pointer. */
static bool must_capture(const struct node *call, const struct node *operand) {
    const struct symbol *callee = operand == call->u.call.callee ? named_symbol(operand) : NULL;
    if (callee && callee->kind == SYMBOL_FUNCTION) return false;
    return (operand->effects & VARIES) || !is_arithmetic(operand->type);
}

static void capture_operands(struct lowering *l, struct queued *queued) {
    struct node *call = queued->launched->parts.call;
    for_each_child (operand, call) {
        if (!must_capture(call, operand)) continue;
        struct symbol *value = new_temporary(l, "argument", value_type(l->arena, operand->type));
        generate(l, "__auto_type $w = $s((void)0, $e);\n", value,
                 value->type->is_variably_modified ? "(void *)" : "", operand);
        vector_push(l->arena, &queued->captures, ((struct capture){operand, value, *operand}));
    }
}

/* From here on the call reads those operands from the child's frame. */
static void redirect_operands(struct lowering *l, const struct queued *queued) {
    for (size_t i = 0; i < queued->captures.count; i++) {
        const struct capture *capture = &queued->captures.items[i];
        struct symbol *member = arena_new(l->arena, struct symbol);
        member->spelling =
            arena_format(l->arena, "%s->%s", queued->child->spelling, capture->value->spelling);
        capture->node->value = member;
        capture->node->is_hoisted = true;
        capture->node->escapes = false;
    }
}

/* With several spawns in a block, a frame's last word says whose it is. */
static void declare_child(struct lowering *l, const struct queued *queued, bool has_tag) {
    generate(l, "struct __attribute__((__packed__, __aligned__(8), __may_alias__)) {\n"
                "coax__child coax__head;\n");
    if (queued->is_in_loop) generate(l, "char *coax__base;\n");
    for (size_t i = 0; i < queued->captures.count; i++)
        generate(l, "__typeof__($n) $n;\n", queued->captures.items[i].value,
                 queued->captures.items[i].value);
    if (has_tag) generate(l, "coax__word coax__tag __attribute__((__aligned__(8)));\n");
    generate(l,
             "} *$n;\n_Static_assert(sizeof *$n <= COAX__CHILD_SIZE_MAX, \"the arguments of a "
             "parallel spawn take more than 1 MiB: pass a pointer\");\n",
             queued->child, queued->child);
}

static void generate_popped_call(struct lowering *l, const struct parallel *parallel,
                                 const struct queued *queued) {
    struct launched *launched = queued->launched;
    struct symbol *child = queued->child;
    struct symbol *scope = new_temporary(l, "scope", &type_pointer);
    generate(l,
             "$n = (void *)(coax__cx->top - sizeof *$n);\n"
             "if (!coax__pop_child(coax__cx, $n, sizeof *$n)) goto $l;\n"
             "coax_scope *$n = coax__cx->scope;\n",
             child, child, child, child, parallel->all_stolen, scope);
    if (launched->place) generate(l, "$n = $n->coax__head.place;\n", launched->place, child);
    generate_call(l, launched, "coax__cx");
    generate(l,
             "if (__builtin_expect(!!coax__cx->cursor, 0)) {\n"
             "$n = coax__detach_popped_child(coax__cx, $n, $n, &coax__ending_$u, $s);\n"
             "goto $l;\n}\n",
             parallel->group, scope, parallel->group, launched->id, place_argument(l, launched),
             parallel->detached);
    finish_inline(l, launched, scope, NULL);
    generate(l, "goto $l;\n", parallel->pop_next);
}

/* It leaves no frame of its own: the child's result goes straight to whoever resumed it. */
static void generate_resumed_call(struct lowering *l, const struct queued *queued) {
    struct launched *launched = queued->launched;
    unsigned state = add_site(l, SITE_CHILD, queued->child)->state;
    const char *name = l->function->name->name->text;
    if (launched->value) generate(l, "{\n__auto_type coax__given = ");
    else generate(l, "{\n");
    copy_call(l, launched->parts.call, "coax__cx");
    generate(l,
             ";\nif (!coax__cx->cursor) coax__finish_resumed_child(coax__cx, $s);\nreturn$s;\n}\n",
             launched->value ? "coax__pack(coax__cx, &coax__given, sizeof coax__given)" : "0",
             placeholder_result(l->function));
    generate(l,
             "static const coax__child_site coax__child_site_$u = {{$s__coax_resume, "
             "&$s__coax_function, $u, $u, sizeof *$n}, &coax__ending_$u, $u};\n",
             launched->id, name, name, (unsigned)l->at->line, state, queued->child, launched->id,
             queued->is_in_loop ? 1U : 0U);
}

static void generate_push(struct lowering *l, const struct parallel *parallel,
                          const struct queued *queued) {
    struct symbol *child = queued->child;
    generate(l,
             "$n = (void *)coax__cx->top;\n"
             "coax__describe_child($n, &coax__child_site_$u, coax__cx->scope, $s);\n",
             child, child, queued->launched->id, place_argument(l, queued->launched));
    for (size_t i = 0; i < queued->captures.count; i++) {
        struct symbol *value = queued->captures.items[i].value;
        generate(l, "__builtin_memcpy((void *)&$n->$n, &$n, sizeof $n);\n", child, value, value,
                 value);
    }
    if (queued->is_in_loop) generate(l, "$n->coax__base = $n;\n", child, parallel->base);
    if (parallel->spawn_count > 1)
        generate(l, "$n->coax__tag = $u;\n", child, (unsigned)parallel->calls.count - 1);
    generate(l, "if (coax__push_child(coax__cx, $n, sizeof *$n)) ", child, child);
    evict(l, parallel);
}

void queue_child(struct lowering *l, struct parallel *parallel, struct launched *launched) {
    struct queued queued = {.launched = launched,
                            .child = new_temporary(l, "child", &type_pointer),
                            .is_in_loop = is_in_loop(launched->parts.call)};
    struct label *call = new_label(l, "call", NULL);
    struct label *push = new_label(l, "push", NULL);

    vector_push(l->arena, &parallel->calls, call);
    capture_operands(l, &queued);
    declare_child(l, &queued, parallel->spawn_count > 1);
    redirect_operands(l, &queued);
    generate(l, "goto $l;\n$l:;\n", push, call);
    generate_popped_call(l, parallel, &queued);
    generate_resumed_call(l, &queued);
    generate(l, "$l:;\n", push);
    generate_push(l, parallel, &queued);
    for (size_t i = 0; i < queued.captures.count; i++)
        *queued.captures.items[i].node = queued.captures.items[i].as_it_was;
}

void cancel_queued_children(struct lowering *l, const struct parallel *parallel) {
    generate(l, "{\n");
    evict(l, parallel);
    generate(l, "if ($n) coax__fail_scope($n, $r);\n}\n", parallel->group, parallel->group,
             l->result);
}

static void generate_dispatch(struct lowering *l, const struct parallel *parallel) {
    size_t last = parallel->calls.count - 1;
    for (size_t tag = 0; tag < last; tag++)
        generate(l, "if (coax__top_tag(coax__cx) == $u) goto $l;\n", (unsigned)tag,
                 parallel->calls.items[tag]);
    generate(l, "goto $l;\n", parallel->calls.items[last]);
}

void run_queued_children(struct lowering *l, struct region *region) {
    struct parallel *parallel = region->parallel;
    if (!parallel->spawn_count) return;
    generate(l, "if (0) {\n$l:\nif (coax__cx->cursor) ", parallel->detached);
    generate_site(l, SITE_SPAWN, NULL);
    generate(l, "}\n$l:\nif (coax__cx->top != $n) {\n", parallel->pop_next, parallel->base);
    generate_dispatch(l, parallel);
    generate(l, "$l:\n", parallel->all_stolen);
    evict(l, parallel);
    generate(l, "}\n");
    region->has_joined = true;
    if (parallel->has_scope) return;
    generate(l, "if (__builtin_expect(!!$n, 0)) {\ncoax__cx->scope = $n;\n", parallel->group,
             parallel->group);
    wait_for_children(l);
    generate(l, "coax__leave_scope(coax__cx);\n}\n");
}
