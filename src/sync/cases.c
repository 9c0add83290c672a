/* Cases that wait in channels' lines. channel.h has the numbered rules. */
#include "runtime/inbox.h"
#include "runtime/waiting.h"
#include "sync/channel.h"

#include <errno.h>

/* One task's wait for some cases. */
struct coax__selection {
    struct coax__message wake; /* also its link in a shared channel's `woken` */
    coax_case *cases;
    struct coax__loop *loop;
    int result;
    bool is_shared, is_claimed;
    size_t open_count; /* of cases that a channel may yet carry out */
    coax__strand *task;
    struct coax__foreign_wait wait;
};

static inline bool is_shared(const struct coax__selection *selection) {
    return COAX__HAS_THREADS && selection->is_shared;
}

/* Rule 4. Relaxed, here and below: a channel's lock brought the selection to this thread, and the
 * wake takes the item back. */
static inline bool claim(struct coax__selection *selection) {
    if (is_shared(selection))
        return !__atomic_exchange_n(&selection->is_claimed, true, __ATOMIC_RELAXED);
    return !selection->is_claimed && (selection->is_claimed = true);
}

static inline bool is_waiting(const struct coax__selection *selection) {
    return !__atomic_load_n(&selection->is_claimed, __ATOMIC_RELAXED);
}

/* Returns whether that was its last case, and claims it if so. */
static bool lose_case(struct coax__selection *selection) {
    size_t left = is_shared(selection)
                      ? __atomic_sub_fetch(&selection->open_count, 1, __ATOMIC_RELAXED)
                      : --selection->open_count;
    return !left && claim(selection);
}

/* On the selection's own thread. */
static void make_ready(struct coax__message *wake) {
    struct coax__selection *selection = (struct coax__selection *)wake;
    coax__list_remove(&selection->task->in_scope);
    coax__make_ready(selection->task, coax__int_word(selection->result));
    coax__nudge_host(selection->loop);
}

void coax__wake_selections(struct coax__message *first) {
    for (struct coax__message *next; first; first = next) {
        next = first->next;
        struct coax__loop *loop = ((struct coax__selection *)first)->loop;
        if (loop == coax__thread_loop) make_ready(first);
        else coax__send(loop, first);
    }
}

/* Ends a claimed selection's wait: on a shared channel, once that is unlocked. */
static inline void finish(coax__channel *channel, struct coax__selection *selection, int result) {
    selection->result = result;
    if (coax__is_shared(channel)) {
        selection->wake.next = channel->woken;
        channel->woken = &selection->wake;
    } else {
        make_ready(&selection->wake);
    }
}

static void cancel_selection(struct coax__foreign_wait *wait, int error) {
    struct coax__selection *selection = COAX__CONTAINER(wait, struct coax__selection, wait);
    if (!claim(selection)) return;
    selection->result = error;
    make_ready(&selection->wake);
}

/* Rule 5. Pairs with the acquire in retract. */
static inline void withdraw(coax_case *which) {
    coax__list_remove(&which->link);
    __atomic_store_n(&which->selection, NULL, __ATOMIC_RELEASE);
}

/* Rule 3. Passes over the cases of `own`. */
static inline coax_case *first_case(coax__link *cases, const struct coax__selection *own) {
    for (coax__link *link = cases->next, *next; link != cases; link = next) {
        coax_case *first = (coax_case *)link;
        next = link->next;
        if (first->selection == own) continue;
        if (is_waiting(first->selection)) return first;
        withdraw(first);
    }
    return NULL;
}

static inline coax_case *commit_first(coax__link *cases) {
    for (coax_case *first; (first = first_case(cases, NULL));) {
        struct coax__selection *selection = first->selection;
        if (!claim(selection)) continue;
        finish(first->channel, selection, (int)(first - selection->cases));
        withdraw(first);
        return first;
    }
    return NULL;
}

void *coax__commit_first_case(coax__link *cases) {
    coax_case *first = commit_first(cases);
    return first ? first->u.out : NULL;
}

void coax__drop_cases(coax__link *cases) {
    for (coax_case *first; (first = first_case(cases, NULL)); withdraw(first))
        if (lose_case(first->selection)) finish(first->channel, first->selection, -EPIPE);
}

void coax__announce_if_drained(coax__channel *channel) {
    while (!channel->count && commit_first(&channel->close_cases)) continue;
}

bool coax__has_live_case(coax__link *cases, const struct coax__selection *own) {
    return first_case(cases, own);
}

/* Returns whether it did, which it does not if the case is left out. */
static inline bool join_line(coax_case *which, struct coax__selection *selection) {
    coax__channel *channel = which->channel;
    coax__link *list;
    if (which->kind == COAX__CLOSE_CASE) list = &channel->close_cases;
    else if (channel->closed) return false;
    else if (which->kind == COAX__SEND_CASE) list = &coax__join_senders(channel)->cases;
    else list = &coax__join_receivers(channel)->cases;
    which->selection = selection;
    coax__list_append(list, &which->link);
    return true;
}

/* These return COAX_PENDING while the task is to wait, and otherwise the selection's result. */

/* Another thread may have made the case ready, or closed its channel, since it was looked at. */
static int offer_shared(coax_case *which, struct coax__selection *selection) {
    coax__enter_channel(which->channel);
    bool is_ready = coax__state_of_case(which, selection) == 0;
    bool has_joined = !is_ready && join_line(which, selection);
    coax__leave_channel(which->channel);
    if (!is_ready) return !has_joined && lose_case(selection) ? -EPIPE : COAX_PENDING;
    if (!claim(selection)) return COAX_PENDING;
    return coax__try_case(which) ? -EAGAIN : (int)(which - selection->cases);
}

static inline int offer(coax_case *which, struct coax__selection *selection) {
    if (which->channel && coax__is_shared(which->channel)) return offer_shared(which, selection);
    if (which->channel && join_line(which, selection)) return COAX_PENDING;
    return lose_case(selection) ? -EPIPE : COAX_PENDING;
}

static int offer_all(struct coax__selection *selection, size_t count, size_t first) {
    for (size_t left = count, at = first; left; left--) {
        int result = offer(&selection->cases[at], selection);
        if (result != COAX_PENDING) return result;
        if (++at == count) at = 0;
    }
    return COAX_PENDING;
}

/* Rule 5: the channel of a case that has been withdrawn may be gone. */
static void retract_all(coax_case *cases, size_t count) {
    for (coax_case *which = cases; which < cases + count; which++) {
        if (!__atomic_load_n(&which->selection, __ATOMIC_ACQUIRE)) continue;
        coax__channel *channel = which->channel;
        if (coax__is_shared(channel)) channel->shared->lock(channel);
        if (which->selection) withdraw(which);
        coax__leave_channel(channel);
    }
}

/* No message is delivered between the offers and this, so a wake always finds the task. */
static co_async int coax__await_partner(struct coax__selection *selection) {
    selection->task = coax__begin_foreign_wait(coax__cx, &selection->wait);
    return 0;
}

/* A frame of its own, by which task trees tell the two kinds of wait apart. */
static co_async int coax__wait_across_threads(struct coax__selection *selection, size_t count) {
    int result = co_await coax__await_partner(selection);
    retract_all(selection->cases, count);
    return result;
}

co_async int coax__wait_for_cases(coax_case *cases, size_t count, size_t first,
                                  bool any_is_shared) {
    struct coax__selection selection = {.wake.deliver = make_ready,
                                        .cases = cases,
                                        .loop = coax__loop_of(coax__cx),
                                        .is_shared = any_is_shared,
                                        .open_count = count,
                                        .wait.interrupt = cancel_selection};
    if (coax__cx->scope->status) return coax__cx->scope->status;
    int result = offer_all(&selection, count, first);
    if (result != COAX_PENDING) {
        retract_all(cases, count);
        return result == -EAGAIN ? result : co_await coax__conclude(result);
    }
    if (is_shared(&selection)) return co_await coax__wait_across_threads(&selection, count);
    result = co_await coax__await_partner(&selection);
    retract_all(cases, count);
    return result;
}
