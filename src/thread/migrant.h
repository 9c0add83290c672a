/* Children of co_parallel that have left their deque without being called: stolen, or evicted and
 * still on offer. A migrant is a run of them from one spawn in one block, so that a wide loop costs
 * a steal for many. Its home is the loop that spawned them, and its host the one that stole them.
 */
#ifndef COAX_THREAD_MIGRANT_H
#define COAX_THREAD_MIGRANT_H

#include "runtime/inbox.h"
#include "runtime/waiting.h"
#include "thread/remote_cancel.h"

#include <coax/task.h>

struct coax__migrant {
    coax__link on_offer; /* under the lock of its home's deque; next is NULL unless it is */
    int references;      /* atomic: the block's and the host's */
    struct coax__loop *home;
    struct coax__message arrived, failed, ended;
    struct coax__remote_cancel cancel;
    int64_t failure; /* atomic; comes with `failed` */

    /* The home's */
    coax_scope *group;   /* NULL until the block has found the children gone */
    coax__strand tether; /* no task, but waits in the scope as one would, to be cancelled */
    struct coax__foreign_wait wait;
    bool is_known_stolen, has_ended;

    /* Of the task that runs them on the host, and of the one at home. Both name the user's spawn.
     */
    coax__ending guest_ending, home_ending;
    size_t size;                            /* of the children */
    _Alignas(coax__word) coax__child child; /* a copy of the first; the rest follows */
};

/* The states of those two endings' sites. */
enum { COAX__GUEST_ENDING = COAX__MAIN_ENDING + 1, COAX__HOME_ENDING };

/* The last frame but one of a child that has run in the scope around its block. */
#define COAX__GROUP_FRAME_NAME "coax__return_to_group"
struct __attribute__((may_alias, aligned(sizeof(coax__word)))) coax__group_frame {
    const coax__site *site;
    coax_scope *group;
};

/* The root scope in which a host runs it. */
struct coax__guest {
    coax_scope scope;
    struct coax__migrant *migrant;
    struct coax__cancel_listener listener;
};

/* Names the tree of tasks that the scope is in, on whichever threads they run. */
static inline const void *coax__origin_of(const coax_scope *scope) {
    return scope->origin ? scope->origin : scope->queue;
}

/* The size of the children from `first` on, starting before `end`, that can be one migrant. */
size_t coax__run_size(const coax__child *first, const char *end);

/* With a reference for the block and one for a host. Any thread may make one. */
struct coax__migrant *coax__new_migrant(struct coax__loop *home, const coax__child *first,
                                        size_t size);
void coax__release_migrant(struct coax__migrant *migrant);

/* Starts a task in the scope, with one of the migrant's endings, which `ended` carries out. */
void coax__start_for_migrant(struct coax__migrant *migrant, coax_scope *scope, coax_task *task,
                             coax__ending *ending, coax__resume_function *ended);

/* On the thief's thread: makes the children a ready task there. */
void coax__host_migrant(struct coax__loop *host, struct coax__migrant *migrant);

/* Whether this thread has stolen any that have not ended. */
bool coax__hosts_migrants(void);

/* At home, which may find it gone before the thief's message comes. It counts only once. */
void coax__note_stolen(struct coax__migrant *migrant);

/* At home: counts the migrant in its block's group until it has ended. */
void coax__await_migrant(struct coax__migrant *migrant, coax_scope *group);

/* From any thread: one of the children, spawned with co_try, has failed. */
void coax__fail_migrant(struct coax__migrant *migrant, int64_t failure);

/* children.c: calls the children, which can be stolen again meanwhile. */
co_async void coax__run_migrant(struct coax__migrant *migrant);

#endif
