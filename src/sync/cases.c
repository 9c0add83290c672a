/* Cases that wait in channels' lines. channel.h has the numbered rules. */
#include "sync/channel.h"

#include <errno.h>

/* One wait for some cases. If any is on a shared channel, it is the task's waker that waits. */
struct coax__selection {
    coax_waitlist task;
    coax_case *cases;
    size_t count, first;
    size_t open_count; /* of cases that a channel may yet carry out */
    bool is_shared, is_claimed;
    int result;
    coax_waker waker;
    struct coax__selection *next_woken;
};

/* Rule 4. Relaxed, here and below: a channel's lock brought the selection to this thread, and the
 * wake takes the item back. */
static bool claim(struct coax__selection *selection) {
    if (!selection->is_shared) return coax_has_waiters(&selection->task);
    return !__atomic_exchange_n(&selection->is_claimed, true, __ATOMIC_RELAXED);
}

static bool is_waiting(const struct coax__selection *selection) {
    if (!selection->is_shared) return coax_has_waiters(&selection->task);
    return !__atomic_load_n(&selection->is_claimed, __ATOMIC_RELAXED);
}

/* Returns whether that was its last case, and claims it if so. */
static bool lose_case(struct coax__selection *selection) {
    size_t left = selection->is_shared
                      ? __atomic_sub_fetch(&selection->open_count, 1, __ATOMIC_RELAXED)
                      : --selection->open_count;
    return !left && claim(selection);
}

/* Ends a claimed selection's wait: on a shared channel, once that is unlocked. */
static void finish(coax__channel *channel, struct coax__selection *selection, int result) {
    if (!selection->is_shared) {
        coax_wake_one(&selection->task, result);
    } else if (!channel->shared) {
        coax_wake(selection->waker, result);
    } else {
        selection->result = result;
        selection->next_woken = channel->woken;
        channel->woken = selection;
    }
}

void coax__wake_selections(struct coax__selection *first) {
    for (struct coax__selection *next; first; first = next) {
        next = first->next_woken;
        coax_wake(first->waker, first->result);
    }
}

/* Rule 5. Pairs with the acquire in retract. */
static void withdraw(coax_case *which) {
    coax__list_remove(&which->link);
    __atomic_store_n(&which->selection, NULL, __ATOMIC_RELEASE);
}

/* Rule 3. Passes over the cases of `own`. */
static coax_case *first_case(coax__link *cases, const struct coax__selection *own) {
    for (coax__link *link = cases->next, *next; link != cases; link = next) {
        coax_case *first = (coax_case *)link;
        next = link->next;
        if (first->selection == own) continue;
        if (is_waiting(first->selection)) return first;
        withdraw(first);
    }
    return NULL;
}

static coax_case *commit_first(coax__link *cases) {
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

static bool anyone_waits(coax__line *line, const struct coax__selection *own) {
    return coax_has_waiters(&line->tasks) || first_case(&line->cases, own);
}

static int probe(const coax_case *which, const struct coax__selection *own) {
    coax__channel *channel = which->channel;
    switch (which->kind) {
    case COAX__SEND_CASE:
        if (channel->closed) return -EPIPE;
        if (channel->count < channel->capacity) return 0;
        return anyone_waits(&channel->receivers, own) ? 0 : -EAGAIN;
    case COAX__RECEIVE_CASE:
        if (channel->count || anyone_waits(&channel->senders, own)) return 0;
        return channel->closed ? -EPIPE : -EAGAIN;
    default: return channel->closed && !channel->count ? 0 : -EAGAIN;
    }
}

int coax__probe_case(const coax_case *which) {
    int state = which->channel->shared ? which->channel->shared->peek(which) : -EBUSY;
    if (state != -EBUSY) return state;
    coax__enter_channel(which->channel);
    state = probe(which, NULL);
    coax__leave_channel(which->channel);
    return state;
}

static coax__link *list_to_join(const coax_case *which) {
    coax__channel *channel = which->channel;
    if (!channel) return NULL;
    if (which->kind == COAX__CLOSE_CASE) return &channel->close_cases;
    if (channel->closed) return NULL;
    if (which->kind == COAX__SEND_CASE) return &coax__join_senders(channel)->cases;
    return &coax__join_receivers(channel)->cases;
}

static void join_line(coax_case *which, struct coax__selection *selection) {
    coax__link *list = list_to_join(which);
    if (list) {
        which->selection = selection;
        coax__list_append(list, &which->link);
    } else if (lose_case(selection)) {
        coax_wake(selection->waker, -EPIPE); /* another thread has closed the last */
    }
}

static void give_up(void *data, coax_waker waker, int error) {
    if (claim(data)) coax_wake(waker, error);
}

/* Another thread may have made the case ready since it was last looked at. */
static void offer_shared(coax_case *which, struct coax__selection *selection) {
    coax__enter_channel(which->channel);
    bool is_ready = probe(which, selection) == 0;
    if (!is_ready) join_line(which, selection);
    coax__leave_channel(which->channel);
    if (is_ready) give_up(selection, selection->waker, -EAGAIN);
}

static int offer_all(void *data, coax_waker waker) {
    struct coax__selection *selection = data;
    selection->waker = waker;
    for (size_t i = 0, at = selection->first; i < selection->count; i++) {
        coax_case *which = &selection->cases[at];
        if (coax__is_shared_case(which)) offer_shared(which, selection);
        else join_line(which, selection);
        if (++at == selection->count) at = 0;
    }
    return COAX_PENDING;
}

/* Rule 5: the channel of a case that has been withdrawn may be gone. */
static void retract(coax_case *which) {
    if (!__atomic_load_n(&which->selection, __ATOMIC_ACQUIRE)) return;
    coax__enter_channel(which->channel);
    if (which->selection) withdraw(which);
    coax__leave_channel(which->channel);
}

static co_async int coax__wait_across_threads(struct coax__selection *selection) {
    /* Rule 2: coax_await is not to yield before the cases are in their lines. */
    if (coax__cx->fuel < 1) coax__cx->fuel = 1;
    int result = co_await coax_await(offer_all, give_up, selection);
    for (size_t i = 0; i < selection->count; i++) retract(&selection->cases[i]);
    return result == -EAGAIN ? result : co_await coax__conclude(result);
}

co_async int coax__wait_for_cases(coax_case *cases, size_t count, size_t first) {
    struct coax__selection selection = {
        .cases = cases, .count = count, .first = first, .open_count = count};
    for (size_t i = 0; i < count; i++) selection.is_shared |= coax__is_shared_case(&cases[i]);
    if (selection.is_shared) return co_await coax__wait_across_threads(&selection);
    offer_all(&selection, selection.waker);
    int result = co_await coax_wait(&selection.task, NULL);
    for (size_t i = 0; i < count; i++) retract(&cases[i]);
    return result;
}
