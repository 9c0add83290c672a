/* What lower_task.c shares with lower_parallel.c. */
#ifndef COAX_TRANSLATOR_LAUNCHING_H
#define COAX_TRANSLATOR_LAUNCHING_H

#include "translator/lowering.h"

/* A spawn or a lazy task being lowered. */
struct launched {
    struct launch parts;
    struct symbol *place; /* points to where the result goes, or NULL */
    struct symbol *value; /* what the call returned, or NULL if void */
    unsigned id;
};

/* A co_parallel block being lowered. */
struct parallel {
    struct symbol *base, *group;
    unsigned spawn_count;
    bool has_scope; /* from the start, since something can cancel it while it runs */
    struct label *pop_next, *all_stolen, *detached;
    VECTOR(struct label *) calls; /* one for each spawn */
};

/* lower_task.c */

/* Calls the function, and describes what is to become of its result if it comes later. */
void generate_call(struct lowering *l, struct launched *launched, const char *context);
const char *place_argument(struct lowering *l, const struct launched *launched);
/* The child has ended without suspending: what coax__child_ended would do, without a task. */
void finish_inline(struct lowering *l, const struct launched *launched, struct symbol *scope,
                   const char *race_index);
void wait_for_children(struct lowering *l);

/* lower_parallel.c */

struct parallel *enter_parallel(struct lowering *l, const struct node *node);
void queue_child(struct lowering *l, struct parallel *parallel, struct launched *launched);
/* For a block without a scope that is left with an error. */
void cancel_queued_children(struct lowering *l, const struct parallel *parallel);
/* Runs the children that nobody has stolen. */
void run_queued_children(struct lowering *l, struct region *region);

#endif
