/* The stealing protocol. The owner pushes and pops at the top with no fence and no lock, and
 * thieves pay for both:
 *
 *     start ... stolen ... bottom ... public ... exposed ... split ... private ... top
 *
 * 1. `top` is written by the owner alone, with release, so a thief that acquires it sees the
 *    children below it.
 * 2. To pop a child, the owner lowers `top` and then reads `split`. If the child starts below that,
 *    it takes the lock.
 * 3. A thief raises `split`, makes a remote fence, and then reads `top`. The fence stands in for
 *    the one that rule 2 lacks: either the owner sees the new split or the thief sees the lower
 *    top. So children that start below both cannot be popped without the lock, and are `exposed`.
 * 4. Likewise a push raises `top` and then reads `alarm`, and a thief that is going to sleep clears
 *    `alarm`, makes a remote fence, and then reads `top`.
 * 5. Without a remote fence, `split` and `alarm` send every push and pop to its slow path. If
 *    the fence stops working, as under a new seccomp filter, the owner switches at its next pop.
 *
 * tests/models/deque.pml checks rules 1 to 3, and workers.pml rule 4, with store buffers. */
#include "thread/deque.h"

#include "platform/threads.h"
#include "runtime/pool.h"
#include "thread/migrant.h"

#include <coax/clock.h>

enum {
    ROOM = 8 << 20, /* a block that outgrows it evicts its children */
    RESERVED = ROOM + COAX__CHILD_SIZE_MAX,
    /* A fence interrupts every running thread, so it is only made for a child that has lain on
     * the deque for about as long as one takes. */
    PATIENCE_NS = 2000,
};

static struct coax__deque *deques; /* atomic; released by whoever adds one */

static struct coax__deque *first_deque(void) {
    struct coax__deque *first = __atomic_load_n(&deques, __ATOMIC_ACQUIRE);
    coax__note_acquire(&deques);
    return first;
}

/* Relaxed, here and for the alarm: rules 3 and 4 give the order. */
static void set_split(struct coax__deque *deque, const char *split) {
    __atomic_store_n(&deque->owner->cx.split,
                     deque->relies_on_fence ? (uintptr_t)split : UINTPTR_MAX, __ATOMIC_RELAXED);
}

static void lower_split(struct coax__deque *deque, char *split) {
    if (deque->has_fence_failed) deque->relies_on_fence = false;
    if (deque->has_fence_failed || (uintptr_t)split < deque->owner->cx.split)
        set_split(deque, split);
    if (split < deque->exposed) deque->exposed = split;
    if (split == deque->bottom) deque->proposed_at = 0;
}

static struct coax__deque *add_deque(void) {
    struct coax__deque *deque;
    while (!(deque = coax__system_allocate(sizeof *deque, _Alignof(struct coax__deque))))
        coax__out_of_memory(sizeof *deque);
    *deque = (struct coax__deque){.lock = PTHREAD_MUTEX_INITIALIZER};
    coax__list_init(&deque->evicted);
    coax__lock_shared();
    deque->next = deques;
    coax__note_release(&deques);
    __atomic_store_n(&deques, deque, __ATOMIC_RELEASE);
    coax__unlock_shared();
    return deque;
}

static bool try_to_own(struct coax__deque *deque, struct coax__loop *loop, char *start) {
    pthread_mutex_lock(&deque->lock);
    bool is_unused = !deque->owner;
    if (is_unused) {
        deque->owner = loop;
        loop->cx.top = deque->start = deque->bottom = deque->exposed = start;
        deque->relies_on_fence = coax__remote_fence();
        set_split(deque, start);
    }
    pthread_mutex_unlock(&deque->lock);
    return is_unused;
}

struct coax__deque *coax__acquire_deque(struct coax__loop *loop) {
    char *start;
    while (!(start = coax__reserve(RESERVED))) coax__out_of_memory(RESERVED);
    for (struct coax__deque *deque = first_deque();; deque = deque->next) {
        if (!deque) deque = add_deque();
        if (try_to_own(deque, loop, start)) return deque;
    }
}

void coax__release_deque(struct coax__deque *deque) {
    pthread_mutex_lock(&deque->lock);
    coax__unreserve(deque->start, RESERVED);
    deque->owner = NULL;
    pthread_mutex_unlock(&deque->lock);
}

bool coax__reset_alarm(struct coax__deque *deque) {
    coax__context *cx = &deque->owner->cx;
    char *end = deque->start + ROOM;
    /* An exchange, to come before the caller's look at the sleepers: rule 2 in workers.c. */
    __atomic_exchange_n(&cx->alarm, deque->relies_on_fence ? (uintptr_t)end : 0, __ATOMIC_SEQ_CST);
    return cx->top > end;
}

/* Half of what is left stays public, so a long run of pops takes the lock only now and then. */
bool coax__take_back(struct coax__deque *deque, char *child) {
    pthread_mutex_lock(&deque->lock);
    bool is_there = child >= deque->bottom;
    if (is_there) lower_split(deque, deque->bottom + (child - deque->bottom) / 2);
    pthread_mutex_unlock(&deque->lock);
    return is_there;
}

char *coax__withdraw_children(struct coax__deque *deque, char *base) {
    pthread_mutex_lock(&deque->lock);
    __atomic_store_n(&deque->owner->cx.top, base, __ATOMIC_RELEASE);
    char *stolen_end = deque->bottom;
    if (base < deque->bottom) deque->bottom = base;
    lower_split(deque, base);
    pthread_mutex_unlock(&deque->lock);
    return stolen_end;
}

void coax__offer_migrants(struct coax__deque *deque, coax__link *migrants) {
    pthread_mutex_lock(&deque->lock);
    coax__list_append_all(&deque->evicted, migrants);
    pthread_mutex_unlock(&deque->lock);
}

static void unlist(struct coax__migrant *migrant) {
    coax__list_remove(&migrant->on_offer);
    migrant->on_offer.next = NULL;
}

bool coax__claim_migrant(struct coax__deque *deque, struct coax__migrant *migrant) {
    pthread_mutex_lock(&deque->lock);
    bool is_there = migrant->on_offer.next;
    if (is_there) unlist(migrant);
    pthread_mutex_unlock(&deque->lock);
    return is_there;
}

static char *top_of(struct coax__deque *deque) {
    char *top = __atomic_load_n(&deque->owner->cx.top, __ATOMIC_ACQUIRE); /* rule 1 */
    coax__note_acquire(&deque->owner->cx.top);
    return top;
}

/* Rule 3, for the older half. An owner that pops them all in the meantime withdraws the proposal.
 */
static void expose(struct coax__deque *deque, bool is_patient) {
    char *top = top_of(deque);
    if (top <= deque->bottom) return;
    if (deque->relies_on_fence) {
        char *split = deque->bottom + (top - deque->bottom) / 2;
        if ((uintptr_t)split > deque->owner->cx.split) set_split(deque, split);
        int64_t now = coax_now();
        if (!deque->proposed_at) deque->proposed_at = now;
        if (is_patient && now - deque->proposed_at < PATIENCE_NS) return;
        deque->has_fence_failed = !coax__remote_fence();
        if (deque->has_fence_failed) return;
        top = top_of(deque);
        if (split < top) top = split;
    }
    deque->proposed_at = 0;
    deque->exposed = top;
}

static bool may_take(const coax__child *child, const void *origin) {
    return !origin || coax__origin_of(child->scope) == origin;
}

static struct coax__migrant *steal_from(struct coax__deque *deque, const void *origin,
                                        bool is_patient) {
    if (coax__has_entries(&deque->evicted)) {
        struct coax__migrant *oldest = (struct coax__migrant *)deque->evicted.next;
        if (may_take(&oldest->child, origin)) {
            unlist(oldest);
            return oldest;
        }
    }
    if (deque->exposed <= deque->bottom) expose(deque, is_patient);
    coax__child *child = (coax__child *)(void *)deque->bottom;
    if (deque->exposed <= deque->bottom || !may_take(child, origin)) return NULL;
    size_t size = coax__run_size(child, deque->exposed);
    size_t step = child->site->site.frame_size;
    /* What is exposed is half of the deque, but may be all of this run. */
    if (deque->bottom + size < deque->exposed) size = (size / step + 1) / 2 * step;
    deque->bottom += size;
    struct coax__migrant *migrant = coax__new_migrant(deque->owner, child, size);
    child->place = migrant;
    return migrant;
}

/* Each thief starts from its own place in the list, so they do not all try the same victim first.
 */
struct coax__migrant *coax__steal(struct coax__deque *own, const void *origin, bool is_patient) {
    struct coax__migrant *migrant = NULL;
    for (struct coax__deque *deque = own;
         !migrant && (deque = deque->next ? deque->next : first_deque()) != own;) {
        if (is_patient ? pthread_mutex_trylock(&deque->lock) : pthread_mutex_lock(&deque->lock))
            continue;
        if (deque->owner) migrant = steal_from(deque, origin, is_patient);
        pthread_mutex_unlock(&deque->lock);
    }
    return migrant;
}

/* If all were set, whoever set them makes the fence and looks again. But a thief that is choosy may
 * pass over what it sees, so it sets them to 1, which does not count for the others. */
void coax__set_alarms(bool is_choosy) {
    bool has_set_any = false;
    for (struct coax__deque *deque = first_deque(); deque; deque = deque->next) {
        pthread_mutex_lock(&deque->lock);
        if (deque->owner &&
            __atomic_load_n(&deque->owner->cx.alarm, __ATOMIC_SEQ_CST) > is_choosy) {
            __atomic_store_n(&deque->owner->cx.alarm, is_choosy, __ATOMIC_SEQ_CST);
            has_set_any = true;
        }
        pthread_mutex_unlock(&deque->lock);
    }
    if (has_set_any) coax__remote_fence();
}

/* The other threads are gone, and their children are the parent's to run. */
static void forget_after_fork(void) {
    for (struct coax__deque *deque = deques; deque; deque = deque->next) {
        deque->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        if (deque->owner == coax__thread_loop && deque->owner) {
            deque->owner->cx.alarm = 0;
        } else {
            deque->owner = NULL;
            coax__list_init(&deque->evicted);
        }
    }
}

/* Enabling the fence takes milliseconds once the process has a second thread. */
__attribute__((constructor(101))) static void prepare(void) {
    coax__enable_remote_fence();
    pthread_atfork(NULL, NULL, forget_after_fork);
}
