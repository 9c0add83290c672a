/* What a thread has on offer to thieves: the children on its deque, and those it has evicted. */
#ifndef COAX_THREAD_DEQUE_H
#define COAX_THREAD_DEQUE_H

#include "runtime/loop.h"

#include <pthread.h>

struct coax__migrant;

/* Never freed, so that thieves can walk the list of all. A new thread takes over an unused one. */
struct coax__deque {
    _Alignas(COAX__CACHE_LINE)
        pthread_mutex_t lock; /* for this group; the owner reads what only it writes without */
    struct coax__loop *owner; /* NULL while unused */
    char *bottom, *exposed;
    int64_t proposed_at;
    bool relies_on_fence, has_fence_failed;
    coax__link evicted; /* of migrants, oldest first */

    struct coax__deque *next;
    char *start;
};

/* Gives the loop a deque, and ends that. */
struct coax__deque *coax__acquire_deque(struct coax__loop *loop);
void coax__release_deque(struct coax__deque *deque);

/* For the owner */

/* Turns the alarm off. Returns whether the deque is full. */
bool coax__reset_alarm(struct coax__deque *deque);
bool coax__take_back(struct coax__deque *deque, char *child);
/* Lowers the top to `base`. Returns where the children that were stolen above that end. */
char *coax__withdraw_children(struct coax__deque *deque, char *base);
void coax__offer_migrants(struct coax__deque *deque, coax__link *migrants);
bool coax__claim_migrant(struct coax__deque *deque, struct coax__migrant *migrant);

/* For thieves */

/* Takes the oldest child of some other deque; if `origin` is not NULL, only one with that origin. A
 * patient thief leaves busy deques alone, and children that their owner is about to pop. */
struct coax__migrant *coax__steal(struct coax__deque *own, const void *origin, bool is_patient);

/* Each push is now either visible to coax__steal, or calls coax__announce_child. */
void coax__set_alarms(bool is_choosy);

#endif
