/* The tree of a loop's tasks. Tasks are one group if their parents are, and they have the same
 * chain and the same sort of wait. Names, descriptors and times may differ within it. */
#include "debug/tree.h"

#include "backend/backend.h"
#include "debug/watched.h"
#include "platform/threads.h"
#include "thread/migrant.h"

#include <string.h>

enum { SAMPLES_MAX = 3, INDENT = 4, DEPTH_SHOWN_MAX = 24, TASKS_MAX = 1 << 28 };

struct coax__record {
    const coax__strand *task;
    const coax__link *list; /* that it waits in, once known */
    uint32_t parent, group, pending_child;
    enum coax__state state;
    const struct coax__wait *wait; /* NULL unless it is waiting */
};

struct coax__group {
    const struct coax__record *first;
    const struct coax__loop *home; /* of stolen children */
    uint64_t likeness;
    uint32_t parent, first_child, last_child, next;
    size_t count, name_count, detail_count;
    const char *names[SAMPLES_MAX + 1];
    intptr_t details[SAMPLES_MAX + 1];
    int64_t soonest, latest;
};

static uint64_t mix(uint64_t hash, uintptr_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

static uint32_t *slot_of(const struct coax__tree *tree, const void *task) {
    for (uint64_t at = mix(0, (uintptr_t)task);; at++) {
        uint32_t *slot = &tree->by_strand[at % (2 * tree->capacity)];
        if (!*slot || tree->records[*slot].task == task) return slot;
    }
}

static bool count_task(struct coax__visitor *visitor, const coax__strand *task,
                       enum coax__state state) {
    (void)task;
    (void)state;
    return ++((struct coax__tree *)visitor)->capacity < TASKS_MAX;
}

static bool count_scope(struct coax__visitor *visitor, const coax_scope *scope) {
    return count_task(visitor, scope->owner, COAX__RUNNING);
}

static bool add_task(struct coax__visitor *visitor, const coax__strand *task,
                     enum coax__state state) {
    struct coax__tree *tree = (struct coax__tree *)visitor;
    if (tree->count + 1 == tree->capacity) return false;
    if (!task || !task->frame) return true;
    uint32_t *slot = slot_of(tree, task);
    if (*slot) return true;
    *slot = (uint32_t)++tree->count;
    tree->records[*slot] = (struct coax__record){.task = task, .state = state};
    return true;
}

/* An owner that waits nowhere is on the native stack, below a child that it is spawning. */
static bool add_running_owner(struct coax__visitor *visitor, const coax_scope *scope) {
    struct coax__tree *tree = (struct coax__tree *)visitor;
    if (!add_task(visitor, scope->owner, COAX__RUNNING)) return false;
    struct coax__record *owner = scope->owner ? &tree->records[*slot_of(tree, scope->owner)] : NULL;
    /* Outer scopes come first, so this is the one that it is a child of. */
    if (owner && owner->state == COAX__RUNNING && !owner->list)
        owner->list = &scope->parent->in_parent;
    return true;
}

static const coax_scope *scope_of(const struct coax__tree *tree,
                                  const struct coax__record *record) {
    if (record->state != COAX__RUNNING) return record->task->scope;
    return record->list ? COAX__CONTAINER(record->list, coax_scope, in_parent)
                        : tree->loop->cx.scope;
}

static uint32_t find_parent(const struct coax__tree *tree, const struct coax__record *record) {
    const coax_scope *scope = scope_of(tree, record);
    const coax__strand *owner =
        scope ? coax__scope_owner(coax__spawn_scope(record->task, scope)) : NULL;
    return owner && owner != record->task ? *slot_of(tree, owner) : 0;
}

static bool is_in_wheel(const struct coax__tree *tree, const coax__link *link) {
    return (uintptr_t)link - (uintptr_t)&tree->loop->timers < sizeof tree->loop->timers;
}

/* The head of a wait list is the one link in it that is no task. A timer slot holds scopes too. */
static const coax__link *list_of(const struct coax__tree *tree, struct coax__record *record) {
    if (record->list) return record->list;
    const coax__link *start = &record->task->node.link;
    const coax__link *head = start;
    size_t left = tree->capacity;
    for (const coax__link *link = start->next; link != start && left; link = link->next, left--)
        if (!*slot_of(tree, link) && !is_in_wheel(tree, head)) head = link;
    left = tree->capacity;
    for (const coax__link *link = start->next; link != start && left; link = link->next, left--)
        if (*slot_of(tree, link)) tree->records[*slot_of(tree, link)].list = head;
    return record->list = head;
}

static const struct coax__wait *wait_of(const struct coax__tree *tree,
                                        struct coax__record *record) {
    static const struct coax__wait timer = {"a timer", true, COAX__UNTIL_DUE};
    if (record->state != COAX__WAITING) return NULL;
    bool sleeps = record->task->node.link.prev && is_in_wheel(tree, list_of(tree, record));
    return sleeps ? &timer : coax__wait_of(record->task);
}

static const coax__site *offload_of(const struct coax__record *record) {
    return record->state == COAX__WAITING ? coax__offload_site(record->task) : NULL;
}

/* One place may have several sites. */
static uint64_t mix_place(uint64_t hash, const coax__site *site) {
    return mix(mix(hash, (uintptr_t)site->function), site->line);
}

static uint64_t likeness_of(const struct coax__record *record, uint32_t parent_group) {
    uint64_t hash = mix(mix(parent_group + 1, record->state), (uintptr_t)offload_of(record));
    const char *frame = record->task->frame;
    for (; !coax__is_ending(coax__site_of(frame)); frame = coax__next_frame(frame))
        if (coax__site_of(frame)->function != &coax__naming)
            hash = mix_place(hash, coax__site_of(frame));
    return mix_place(hash, coax__site_of(frame));
}

static void sample_name(struct coax__group *group, const char *name) {
    for (size_t i = 0; name && i < group->name_count; i++)
        if (strcmp(group->names[i], name) == 0) return;
    if (name && group->name_count <= SAMPLES_MAX) group->names[group->name_count++] = name;
}

static void sample_detail(struct coax__group *group, intptr_t detail) {
    for (size_t i = 0; i < group->detail_count; i++)
        if (group->details[i] == detail) return;
    if (group->detail_count <= SAMPLES_MAX) group->details[group->detail_count++] = detail;
}

static void sample(struct coax__tree *tree, struct coax__group *group,
                   struct coax__record *record) {
    group->count++;
    sample_name(group, coax__task_name(record->task->frame));
    const struct coax__wait *wait = record->wait;
    if (!wait || wait->detail == COAX__NO_DETAIL) return;
    if (wait->detail == COAX__UNTIL_DUE) {
        int64_t due = coax__due_time(&record->task->node);
        if (due < group->soonest) group->soonest = due;
        if (due > group->latest) group->latest = due;
        return;
    }
    const coax__link *list = list_of(tree, record);
    if (wait->detail == COAX__AT_ADDRESS) sample_detail(group, (intptr_t)list);
    else sample_detail(group, COAX__CONTAINER(list, struct coax__handle, waiters)->descriptor);
}

/* For a task with no parent here: the loop that it was stolen from, or NULL. */
static const struct coax__loop *home_of(const struct coax__tree *tree,
                                        const struct coax__record *record) {
    const coax_scope *root = scope_of(tree, record);
    while (root && root->parent) root = root->parent;
    if (!root || root->kind != COAX__GUEST_SCOPE) return NULL;
    return ((const struct coax__guest *)root)->migrant->home;
}

static void join_group(struct coax__tree *tree, struct coax__record *record) {
    uint32_t parent = tree->records[record->parent].group;
    record->wait = wait_of(tree, record);
    const struct coax__loop *home = parent ? NULL : home_of(tree, record);
    uint64_t likeness =
        mix(mix(likeness_of(record, parent), (uintptr_t)record->wait), (uintptr_t)home);
    uint32_t *slot;
    for (uint64_t at = likeness;; at++) {
        slot = &tree->by_likeness[at % (2 * tree->capacity)];
        if (!*slot || tree->groups[*slot].likeness == likeness) break;
    }
    if (!*slot) {
        *slot = (uint32_t)++tree->group_count;
        tree->groups[*slot] = (struct coax__group){.first = record,
                                                   .home = home,
                                                   .likeness = likeness,
                                                   .parent = parent,
                                                   .soonest = COAX_NEVER};
        struct coax__group *above = &tree->groups[parent];
        *(above->last_child ? &tree->groups[above->last_child].next : &above->first_child) = *slot;
        above->last_child = *slot;
    }
    record->group = *slot;
    sample(tree, &tree->groups[*slot], record);
}

/* Ancestors go first. The way back down is noted in them, since the tree may be of any depth. */
static void group_with_ancestors(struct coax__tree *tree, uint32_t index) {
    struct coax__record *records = tree->records;
    for (uint32_t parent; (parent = records[index].parent = find_parent(tree, &records[index])) &&
                          !records[parent].group && !records[parent].pending_child;
         index = parent)
        records[parent].pending_child = index;
    for (; index && !records[index].group; index = records[index].pending_child)
        join_group(tree, &records[index]);
}

static void print_due(struct coax__text *text, int64_t due) {
    if (due == COAX_NEVER) {
        coax__print(text, "never");
        return;
    }
    coax__print(text, "in ");
    coax__print_duration(text, due - coax_now());
}

static void print_wait(const struct coax__tree *tree, struct coax__text *text,
                       struct coax__group *group) {
    const struct coax__wait *wait = group->first->wait;
    for (size_t i = 0; group->first->wait == &coax__wait_in_list && i < group->detail_count; i++) {
        const struct coax__wait *in_channel = coax__wait_in_channel(tree->loop, &group->details[i]);
        if (in_channel) wait = in_channel;
    }
    coax__print(text, "waiting for %s", wait->what);
    for (size_t i = 0; i < group->detail_count; i++) {
        coax__print(text, i ? ", " : " ");
        if (i == SAMPLES_MAX) coax__print(text, "...");
        else if (wait->detail == COAX__AT_ADDRESS)
            coax__print(text, "%p", (void *)group->details[i]);
        else coax__print(text, "%d", (int)group->details[i]);
    }
    if (wait->detail != COAX__UNTIL_DUE) return;
    coax__print(text, ", due ");
    print_due(text, group->soonest);
    if (group->latest - group->soonest < COAX_SECOND / 10) return;
    coax__print(text, ", the last ");
    print_due(text, group->latest);
}

static void print_name(struct coax__text *text, const char *name) {
    coax__print(text, " \"");
    coax__print_escaped(text, name);
    coax__print(text, "\"");
}

void coax__print_label(struct coax__text *text, const char *frame) {
    coax__print(text, "task %s", coax__task_function(frame));
    if (coax__task_name(frame)) print_name(text, coax__task_name(frame));
}

static void print_group(const struct coax__tree *tree, struct coax__text *text,
                        struct coax__group *group, size_t depth) {
    char spaces[(DEPTH_SHOWN_MAX + 1) * INDENT + 1] = "";
    const char *indent = memset(spaces, ' ', depth * INDENT + INDENT);
    const struct coax__record *first = group->first;
    const coax__site *offload = offload_of(first);
    const char *frame = first->task->frame;
    bool has_no_frames = coax__is_ending(coax__site_of(frame));
    coax__print(text, "%s", indent + INDENT / 2);
    if (group->count > 1) coax__print(text, "%zu tasks ", group->count);
    else coax__print(text, "task ");
    coax__print(text, "%s",
                offload && has_no_frames ? coax__function_name(offload)
                                         : coax__task_function(frame));
    for (size_t i = 0; i < group->name_count; i++) {
        if (i == SAMPLES_MAX) coax__print(text, " ...");
        else print_name(text, group->names[i]);
    }
    coax__print(text, ": ");
    if (first->state == COAX__WAITING) print_wait(tree, text, group);
    else if (first->state == COAX__JOINING) coax__print(text, "waiting for children");
    else coax__print(text, first->state == COAX__READY ? "ready" : "running, last resumed");
    coax__print(text, "\n");
    if (offload) coax__print_site(text, indent, "in", offload);
    coax__print_frames(text, indent, frame);
    if (group->home) coax__print(text, "%son thread %d\n", indent, coax__thread_of(group->home));
}

static void print_groups(const struct coax__tree *tree, struct coax__text *text) {
    struct coax__group *groups = tree->groups;
    size_t depth = 0;
    size_t hidden = 0;
    for (uint32_t index = groups[0].first_child; index;) {
        if (depth < DEPTH_SHOWN_MAX) print_group(tree, text, &groups[index], depth);
        else hidden += groups[index].count;
        if (groups[index].first_child) {
            index = groups[index].first_child;
            depth++;
            continue;
        }
        for (; index && !groups[index].next; depth--) index = groups[index].parent;
        index = groups[index].next;
    }
    if (hidden) coax__print(text, "  and %zu tasks that are nested more deeply\n", hidden);
}

static size_t memory_size(const struct coax__tree *tree) {
    return tree->capacity *
           (sizeof *tree->records + sizeof *tree->groups + 4 * sizeof *tree->by_strand);
}

void coax__print_tree(struct coax__tree *tree, struct coax__text *text,
                      const struct coax__loop *loop) {
    *tree = (struct coax__tree){.visitor = {count_scope, count_task}, .loop = loop, .capacity = 3};
    if (!coax__visit_tasks(loop, &tree->visitor) ||
        !(tree->records = coax__reserve(memory_size(tree)))) {
        coax__print(text, "  there is no memory to list its tasks\n");
        return;
    }
    tree->groups = (void *)(tree->records + tree->capacity);
    tree->by_strand = (void *)(tree->groups + tree->capacity);
    tree->by_likeness = tree->by_strand + 2 * tree->capacity;

    tree->visitor = (struct coax__visitor){.task = add_task};
    coax__visit_tasks(loop, &tree->visitor);
    if (loop->cx.scope) add_task(&tree->visitor, loop->cx.strand, COAX__RUNNING);
    tree->visitor = (struct coax__visitor){.scope = add_running_owner};
    coax__visit_tasks(loop, &tree->visitor);

    for (uint32_t index = 1; index <= tree->count; index++)
        if (!tree->records[index].group) group_with_ancestors(tree, index);
    print_groups(tree, text);
}

void coax__free_tree(struct coax__tree *tree) {
    if (tree->records) coax__unreserve(tree->records, memory_size(tree));
}
