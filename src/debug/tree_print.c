/* A tree as text: a line for each group, then its chain. */
#include "debug/tree.h"
#include "debug/watched.h"

#include <coax/clock.h>

#include <string.h>

enum { INDENT = 4, DEPTH_SHOWN_MAX = 24 };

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
        if (i == COAX__SAMPLES_MAX) coax__print(text, "...");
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
    const coax__site *offload = coax__offload_of(first);
    const char *frame = first->task->frame;
    bool has_no_frames = coax__is_ending(coax__site_of(frame));
    coax__print(text, "%s", indent + INDENT / 2);
    if (group->count > 1) coax__print(text, "%zu tasks ", group->count);
    else coax__print(text, "task ");
    coax__print(text, "%s",
                offload && has_no_frames ? coax__function_name(offload)
                                         : coax__task_function(frame));
    for (size_t i = 0; i < group->name_count; i++) {
        if (i == COAX__SAMPLES_MAX) coax__print(text, " ...");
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

void coax__print_tree(struct coax__tree *tree, struct coax__text *text,
                      const struct coax__loop *loop) {
    if (coax__build_tree(tree, loop)) print_groups(tree, text);
    else coax__print(text, "  there is no memory to list its tasks\n");
}
