#ifndef COAX_DEBUG_WAITS_H
#define COAX_DEBUG_WAITS_H

#include "debug/tasks.h"

/* Who can end a wait. */
enum coax__source {
    COAX__OWN_TASKS = 1,
    COAX__ANY_THREAD = 2,
    COAX__WORK_SENT_OUT = 4, /* another loop, once it has done what it was asked to */
    COAX__OUTSIDE = 8,       /* the kernel, or whoever has a waker */
};

struct coax__wait {
    const char *what; /* such as "a mutex" */
    enum coax__source source;
    enum { COAX__NO_DETAIL, COAX__AT_ADDRESS, COAX__ON_DESCRIPTOR, COAX__UNTIL_DUE } detail;
};

/* For a task that is COAX__WAITING. A sleep passes for a wait in a list, which is its timer slot.
 */
const struct coax__wait *coax__wait_of(const coax__strand *task);

/* For a wait that coax__wait_of knows only as one in a list: that of a channel's sender or receiver
 * if the list is a channel's, whose address it then gives. Otherwise NULL. */
const struct coax__wait *coax__wait_in_channel(const struct coax__loop *loop, intptr_t *list);
extern const struct coax__wait coax__wait_in_list;

/* The site of the co_offload block that a waiting task is in, or NULL. */
static inline const coax__site *coax__offload_site(const coax__strand *task) {
    return task->node.link.prev ? NULL : (const coax__site *)task->node.link.next;
}

/* Whether one of the first so many tasks waits for the outside, or is ready. */
bool coax__has_outside_hope(const struct coax__loop *loop, size_t tasks_max);

/* The sources of the waits of the first so many tasks, or'ed together. */
unsigned coax__sources_of_waits(const struct coax__loop *loop, size_t tasks_max);

#endif
