/* Leaving a region. Its defers and other cleanups stand once, at its end, and a jump out goes by
 * way of them and then on to where it was headed:
 *
 *     {                           {
 *         co_defer close(a);
 *         if (x) return 1;            if (x) { result = 1; armed = 1; route = 1; goto exit; }
 *         co_defer close(b);
 *         work();                     work(); armed = 2; route = 0;
 *                                 exit:
 *                                     if (armed >= 2) close(b);
 *                                     close(a);
 *                                     if (route == 1) return result;
 *     }                           }
 *
 * A scope waits for its children first, and storage goes last, since both children and defers may
 * use any variable of the block. */
#include "translator/lowering.h"

#include <stdint.h>

/* The table is NULL outside its region, so it is saved only inside, and a resumption resets it. */
static void declare_slots(struct lowering *l, struct region *region) {
    struct slots *slots = region->extent.owner->slots;
    if (!slots) return;
    struct piece piece = {.kind = PIECE_GENERATED, .token = l->function->body->first};
    piece.text = arena_format(l->arena, "coax__slot *%s = 0;\n", slots->table.spelling);
    vector_push(l->arena, &l->out->declarations, piece);
    track(l, &slots->table, &region->extent);
}

struct region *open_region(struct lowering *l, struct node *owner, bool adds_braces) {
    struct region *region = arena_new(l->arena, struct region);
    flow_split(l);
    region->outer = l->region;
    region->extent = (struct extent){.first = l->block->index, .owner = owner, .slot_owner = owner};
    region->first = owner->first;
    region->last = owner->last;
    region->fewest_armed = SIZE_MAX;
    region->closes_brace = adds_braces;
    if (l->region) region->variably_modified = l->region->variably_modified;
    if (adds_braces) generate(l, "{\n");
    declare_slots(l, region);
    return l->region = region;
}

void add_cleanup(struct lowering *l, struct cleanup cleanup) {
    vector_push(l->arena, &l->region->cleanups, cleanup);
}

static struct region *next_exit(const struct lowering *l, const struct label *to) {
    for (struct region *region = l->region; region; region = region->outer) {
        if (to && region->first <= to->position && to->position <= region->last) break;
        if (region->cleanups.count || region->scope || region->extent.owner->slots) return region;
    }
    return NULL;
}

bool has_cleanup_before(const struct lowering *l, const struct label *to) {
    return next_exit(l, to) != NULL;
}

unsigned route_to(struct lowering *l, struct region *region, struct label *to) {
    if (!region->exit) {
        region->exit = new_label(l, "exit", NULL);
        region->route = new_hidden_variable(l, &type_int, "route", &region->needs_route);
        region->armed = new_hidden_variable(l, &type_int, "armed", &region->needs_armed);
    }
    size_t index = 0;
    while (index < region->destinations.count && region->destinations.items[index] != to) index++;
    if (index == region->destinations.count) vector_push(l->arena, &region->destinations, to);
    return (unsigned)index + 1;
}

static void enter_exit(struct lowering *l, struct region *region, unsigned route, bool returns) {
    if (region->cleanups.count < region->fewest_armed)
        region->fewest_armed = region->cleanups.count;
    generate_if(l, &region->needs_armed, "$w = $u;\n", region->armed,
                (unsigned)region->cleanups.count);
    generate_if(l, &region->needs_route, "$w = $u;\n", region->route, route);
    /* The graph cannot tell routes apart, and would keep the result alive everywhere. */
    if (!returns && l->result && !l->defer_depth) note_event(l, l->result, EVENT_DEFINITION);
}

void leave_to(struct lowering *l, struct label *to) {
    struct region *region = next_exit(l, to);
    if (region) {
        enter_exit(l, region, route_to(l, region, to), !to);
        to = region->exit;
    } else if (!to) {
        finish_return(l);
        return;
    }
    generate_goto(l, to);
}

static void run_defer(struct lowering *l, struct node *defer) {
    unsigned shields = defer->effects & SUSPENDS ? 1 : 0;
    l->at = defer->first;
    if (shields) generate_fact(l, "scope", "", "sizeof(coax_scope)", NULL);
    if (shields) generate(l, "coax__enter_scope(coax__cx, COAX__SHIELD_SCOPE);\n");
    l->shields += shields;
    l->defer_depth++;
    lower_block(l, defer->u.operand, NULL);
    l->defer_depth--;
    l->shields -= shields;
    if (shields) generate(l, "coax__leave_scope(coax__cx);\n");
}

static void run_cleanup(struct lowering *l, const struct cleanup *cleanup) {
    struct symbol *symbol = cleanup->symbol;
    switch (cleanup->kind) {
    case CLEANUP_DEFER: run_defer(l, cleanup->node); break;
    case CLEANUP_GENERATOR: stop_generator(l, cleanup); break;
    case CLEANUP_OFFLOAD: come_home(l); break;
    case CLEANUP_ATTRIBUTE:
        generate(l, "$s(&$r);\n",
                 arena_copy(l->arena, symbol->cleanup->text, symbol->cleanup->length), symbol);
        break;
    case CLEANUP_STORAGE:
        generate(l, "coax__give$s(coax__cx, (void *)&$r, sizeof *$n, __alignof__($s));\n",
                 pool_suffix(l), symbol, symbol, model_of(symbol));
        break;
    }
}

/* Last first. Returns whether there were any. */
static bool run_cleanups(struct lowering *l, struct region *region, bool storage) {
    bool has_any = false;
    for (size_t count = region->cleanups.count; count; count--) {
        const struct cleanup *cleanup = &region->cleanups.items[count - 1];
        if ((cleanup->kind == CLEANUP_STORAGE) != storage) continue;
        has_any = true;
        if (count <= region->fewest_armed) {
            run_cleanup(l, cleanup);
            continue;
        }
        struct label *skip = new_label(l, NULL, NULL);
        region->needs_armed = true;
        generate(l, "if ($r >= $u) {\n", region->armed, (unsigned)count);
        flow_branch(l, skip);
        run_cleanup(l, cleanup);
        generate(l, "}\n");
        flow_place(l, skip);
    }
    return has_any;
}

static void dispatch(struct lowering *l, struct region *region, bool falls_through) {
    for (size_t i = 0; i < region->destinations.count; i++) {
        if (!falls_through && i + 1 == region->destinations.count) {
            leave_to(l, region->destinations.items[i]);
            return;
        }
        struct label *next = new_label(l, NULL, NULL);
        region->needs_route = true;
        generate(l, "if ($r == $u) {\n", region->route, (unsigned)i + 1);
        flow_branch(l, next);
        leave_to(l, region->destinations.items[i]);
        generate(l, "}\n");
        flow_place(l, next);
    }
}

static void close_innermost(struct lowering *l) {
    struct region *region = l->region;
    struct token *end = l->at;
    bool falls_through = l->block->is_reachable;
    if (region->exit) {
        enter_exit(l, region, 0, false);
        generate_label(l, region->exit);
    }
    if (region->scope) join_scope(l, region);
    bool has_run_cleanups = run_cleanups(l, region, false);
    l->at = end;
    if (region->scope) leave_scope_region(l, region, has_run_cleanups);
    run_cleanups(l, region, true);
    struct slots *slots = region->extent.owner->slots;
    if (slots)
        generate(l, "coax__free_slots(coax__cx, $r, $u);\n$n = 0;\n", &slots->table, slots->count,
                 &slots->table);

    l->region = region->outer;
    dispatch(l, region, falls_through);
    if (region->closes_brace) generate(l, "}\n");
    region->extent.last = l->block->index;
    flow_split(l);
}

void close_region(struct lowering *l, struct region *region) {
    while (l->region != region->outer) close_innermost(l);
}
