#ifndef COAX_DEBUG_TREE_H
#define COAX_DEBUG_TREE_H

#include "debug/waits.h"

enum { COAX__SAMPLES_MAX = 3 }; /* names and details shown for a group */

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
    const char *names[COAX__SAMPLES_MAX + 1];
    intptr_t details[COAX__SAMPLES_MAX + 1];
    int64_t soonest, latest;
};

/* Working memory for one tree. Starts zeroed, and comes from the system, not from the heap. */
struct coax__tree {
    struct coax__visitor visitor;
    const struct coax__loop *loop;
    struct coax__record *records;
    struct coax__group *groups;
    uint32_t *by_strand, *by_likeness; /* hash tables of indexes; 0 is none */
    size_t count, group_count, capacity;
};

static inline const coax__site *coax__offload_of(const struct coax__record *record) {
    return record->state == COAX__WAITING ? coax__offload_site(record->task) : NULL;
}

/* On the loop's own thread, where that may be a signal handler. Building fails without memory.
 * Printing builds first. */
bool coax__build_tree(struct coax__tree *tree, const struct coax__loop *loop);
void coax__print_tree(struct coax__tree *tree, struct coax__text *text,
                      const struct coax__loop *loop);
void coax__free_tree(struct coax__tree *tree);

/* Such as: task serve "alice" */
void coax__print_label(struct coax__text *text, const char *frame);

#endif
