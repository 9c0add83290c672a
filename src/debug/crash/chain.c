/* The running task's logical chain has three parts. Calls made since it was last resumed are on the
 * native stack, down to a function named f__coax_resume. The callers of f are in the task's saved
 * frames. The last of those names a spawn, and the chain goes on in the task that made it. */
#define _GNU_SOURCE
#include "debug/chain.h"
#include "debug/crash/crash.h"
#include "debug/tasks.h"
#include "thread/migrant.h"

#include <string.h>

enum { ANCESTORS_MAX = 1 << 22 }; /* against corrupt memory */

/* Where the chain goes on. */
struct position {
    const coax__strand *task;
    const char *frame; /* NULL at the end */
    const coax_scope *scope;
    const struct coax__loop *loop; /* NULL if it is not known */
};

static bool is_ending(const char *frame) { return coax__is_ending(coax__site_of(frame)); }

/* The function's first frame, unless `preferred` is one of its frames too; or NULL. */
static const char *find_frame(const coax__strand *task, const char *symbol, const char *preferred) {
    const char *found = NULL;
    for (const char *frame = task ? task->frame : NULL; frame && !is_ending(frame);
         frame = coax__next_frame(frame))
        if ((!found || frame == preferred) &&
            coax__belongs_to(symbol, coax__site_of(frame)->function->name))
            found = frame;
    return found;
}

static bool is_internal(const char *name) {
    return name && (strncmp(name, "coax__", 6) == 0 || strstr(name, "__coax_step"));
}

static bool is_resume_function(const char *symbol) {
    const char *suffix = symbol ? strstr(symbol, "__coax_resume") : NULL;
    return suffix && suffix[strlen("__coax_resume")] != 'd';
}

struct native_walk {
    const struct coax__loop *loop;
    struct position next;
    const char *spawner; /* if not NULL, the chain begins after its outermost call */
    const char *last;    /* the last function that is not coax's inside */
    size_t seen, skipped;
    bool prints;
};

static bool visit_native(void *data, struct coax__place place) {
    struct native_walk *walk = data;
    if (!is_resume_function(place.function)) {
        bool is_shown = !walk->seen || !is_internal(place.function);
        walk->seen++;
        if (!is_internal(place.function)) walk->last = place.function;
        if (!walk->prints && coax__belongs_to(place.function, walk->spawner))
            walk->skipped = walk->seen;
        if (walk->prints && is_shown && walk->seen > walk->skipped) coax__print_place(place);
        return false;
    }
    if (!walk->next.task) return false;
    /* An offloaded function has left its callers at home. */
    if (!walk->loop->cx.scope) return true;
    const char *frame = find_frame(walk->next.task, place.function, walk->loop->cx.resumed);
    /* If the optimizer has left the function no line here, it is shown where it was resumed. */
    if (frame)
        walk->next.frame =
            coax__belongs_to(walk->last, place.function) ? coax__next_frame(frame) : frame;
    return frame != NULL;
}

static void walk_native(const struct coax__snapshot *thread, struct native_walk *walk) {
    walk->seen = 0;
    for (size_t i = 0; i < thread->count; i++)
        if (coax__visit_places(thread->addresses[i], visit_native, walk)) return;
}

static struct position running_task(const struct coax__loop *loop) {
    if (!loop) return (struct position){0};
    const coax__context *cx = &loop->cx;
    if (!cx->scope) return (struct position){.task = loop->offloaded_task};
    return (struct position){coax__running_task(cx), NULL, cx->scope, loop};
}

static struct position print_native(const struct coax__snapshot *thread, const char *spawner) {
    struct native_walk walk = {thread->loop, running_task(thread->loop), spawner, NULL, 0, 0,
                               false};
    if (spawner) walk_native(thread, &walk);
    if (spawner && !walk.skipped) return (struct position){0};
    walk.prints = true;
    walk_native(thread, &walk);
    const coax__strand *task = walk.next.task;
    if (!task || thread->loop->cx.scope) return walk.next;
    const struct coax__snapshot *home = coax__stop_thread(task->scope->queue);
    return (struct position){task, task->frame, task->scope, home ? home->loop : NULL};
}

/* Returns the task's ending. The scope becomes its group, if it is a child that ran beside that. */
static const coax__site *print_saved(struct position *at) {
    for (const char *frame = at->frame;; frame = coax__next_frame(frame)) {
        const coax__site *site = coax__shown_site(frame);
        const coax__function *function = site->function;
        if (strcmp(function->name, COAX__GROUP_FRAME_NAME) == 0)
            at->scope = ((const struct coax__group_frame *)(const void *)frame)->group;
        bool starts_main = coax__is_ending(site) && site->state == COAX__MAIN_ENDING;
        if (coax__is_worth_showing(site) && !starts_main)
            coax__print_place((struct coax__place){function->name, function->file, site->line, 0,
                                                   coax__is_ending(site), false});
        if (is_ending(frame)) return site;
    }
}

/* A co_parallel block's group names no owner until that joins it, but is in its owner's frame. */
struct group_search {
    struct coax__visitor visitor;
    const coax_scope *group;
    const coax__strand *child;
    const char *spawner;
    struct position found;
};

static bool holds(const char *frame, const coax_scope *group) {
    return memmem(frame, coax__site_of(frame)->frame_size, &group, sizeof(void *));
}

static bool lacks_group(struct coax__visitor *visitor, const coax__strand *task,
                        enum coax__state state) {
    (void)state;
    struct group_search *search = (struct group_search *)visitor;
    if (task == search->child) return true;
    for (const char *frame = task->frame; frame && !is_ending(frame);
         frame = coax__next_frame(frame)) {
        if (!coax__belongs_to(search->spawner, coax__function_name(coax__site_of(frame))) ||
            !holds(frame, search->group))
            continue;
        search->found.task = task;
        search->found.frame = coax__next_frame(frame);
        return false;
    }
    return true;
}

/* Where the spawner's callers are, if the scope is the spawner's and that has saved its frames. */
static struct position find_owner(struct position child, const char *spawner) {
    const coax_scope *scope = child.scope;
    const coax__strand *task = coax__scope_owner(scope);
    if (task && task != child.task) {
        const char *frame = find_frame(task, spawner, NULL);
        return (struct position){task, frame ? coax__next_frame(frame) : task->frame, scope,
                                 child.loop};
    }
    struct group_search search = {{.task = lacks_group},
                                  scope,
                                  child.task,
                                  spawner,
                                  {.scope = scope->parent, .loop = child.loop}};
    if (!task && scope->parent && child.loop) coax__visit_tasks(child.loop, &search.visitor);
    return search.found;
}

static struct position find_parent(struct position child, const char *spawner) {
    for (; child.scope; child.scope = child.scope->parent) {
        struct position parent = find_owner(child, spawner);
        if (parent.task) return parent;
    }
    return (struct position){0};
}

static struct position follow_spawn(struct position at, const coax__site *ending) {
    const char *spawner = ending->function->name;
    if (ending->state != COAX__GUEST_ENDING) return find_parent(at, spawner);
    const struct coax__migrant *migrant =
        COAX__CONTAINER(ending, struct coax__migrant, guest_ending);
    const struct coax__snapshot *home = coax__stop_thread(&migrant->home->ready);
    struct position group = {.scope = migrant->group, .loop = migrant->home};
    struct position parent = group.scope ? find_owner(group, spawner) : group;
    return parent.frame || !home ? parent : print_native(home, spawner);
}

void coax__print_chain(const struct coax__snapshot *snapshot) {
    struct position at = print_native(snapshot, NULL);
    /* Without symbols nothing says how far the task has come since it was resumed. */
    if (at.task && !at.frame && snapshot->loop->cx.strand) {
        coax__finish_places();
        coax__print_crash_line("the task was last resumed");
        at.frame = at.task->frame;
    }
    for (int ancestors = 0; at.frame && ancestors < ANCESTORS_MAX; ancestors++) {
        const coax__site *ending = print_saved(&at);
        at = follow_spawn(at, ending);
    }
}
