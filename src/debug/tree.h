#ifndef COAX_DEBUG_TREE_H
#define COAX_DEBUG_TREE_H

#include "debug/tasks.h"

/* Working memory for one tree. Starts zeroed, and comes from the system, not from the heap. */
struct coax__tree {
    struct coax__visitor visitor;
    const struct coax__loop *loop;
    struct coax__record *records;
    struct coax__group *groups;
    uint32_t *by_strand, *by_likeness; /* hash tables of indexes; 0 is none */
    size_t count, group_count, capacity;
};

/* On the loop's own thread, where that may be a signal handler. */
void coax__print_tree(struct coax__tree *tree, struct coax__text *text,
                      const struct coax__loop *loop);
void coax__free_tree(struct coax__tree *tree);

/* Such as: task serve "alice" */
void coax__print_label(struct coax__text *text, const char *frame);

#endif
