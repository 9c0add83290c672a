/* The tree of a loop's tasks. Tasks are one group if their parents are, and they have the same
 * chain and the same sort of wait. Names, descriptors and times may differ within it. */
#include "debug/tree.h"

#include "backend/backend.h"
#include "platform/threads.h"
#include "thread/migrant.h"

#include <string.h>

enum { TASKS_MAX = 1 << 28 };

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
    static const struct coax__wait timer = {"a timer", COAX__OUTSIDE, COAX__UNTIL_DUE};
    if (record->state != COAX__WAITING) return NULL;
    bool sleeps = record->task->node.link.prev && is_in_wheel(tree, list_of(tree, record));
    return sleeps ? &timer : coax__wait_of(record->task);
}

/* One place may have several sites. */
static uint64_t mix_place(uint64_t hash, const coax__site *site) {
    return mix(mix(hash, (uintptr_t)site->function), site->line);
}

static uint64_t likeness_of(const struct coax__record *record, uint32_t parent_group) {
    uint64_t hash = mix(mix(parent_group + 1, record->state), (uintptr_t)coax__offload_of(record));
    const char *frame = record->task->frame;
    for (; !coax__is_ending(coax__site_of(frame)); frame = coax__next_frame(frame))
        if (coax__site_of(frame)->function != &coax__naming)
            hash = mix_place(hash, coax__site_of(frame));
    return mix_place(hash, coax__site_of(frame));
}

static void sample_name(struct coax__group *group, const char *name) {
    for (size_t i = 0; name && i < group->name_count; i++)
        if (strcmp(group->names[i], name) == 0) return;
    if (name && group->name_count <= COAX__SAMPLES_MAX) group->names[group->name_count++] = name;
}

static void sample_detail(struct coax__group *group, intptr_t detail) {
    for (size_t i = 0; i < group->detail_count; i++)
        if (group->details[i] == detail) return;
    if (group->detail_count <= COAX__SAMPLES_MAX) group->details[group->detail_count++] = detail;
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

static size_t memory_size(const struct coax__tree *tree) {
    return tree->capacity *
           (sizeof *tree->records + sizeof *tree->groups + 4 * sizeof *tree->by_strand);
}

bool coax__build_tree(struct coax__tree *tree, const struct coax__loop *loop) {
    *tree = (struct coax__tree){.visitor = {count_scope, count_task}, .loop = loop, .capacity = 3};
    if (!coax__visit_tasks(loop, &tree->visitor) ||
        !(tree->records = coax__reserve(memory_size(tree))))
        return false;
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
    return true;
}

void coax__free_tree(struct coax__tree *tree) {
    if (tree->records) coax__unreserve(tree->records, memory_size(tree));
}
