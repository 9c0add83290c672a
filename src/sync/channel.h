/* What the parts of channels and select share.
 *
 * 1. Whoever finds a partner waiting completes the partner's operation too. A woken task has only
 *    its result to collect, so cancellation cannot lose the item and the channel may be gone.
 * 2. An operation takes its turn to yield after its work, not before, so it never comes back to a
 *    channel that may have been freed.
 * 3. A select's cases stay in their lists until it runs again. Once its task no longer waits they
 *    are stale, and whoever meets one withdraws it.
 * 4. A wait on a shared channel is always a case, and its line is guarded by the channel's lock.
 *    Partners, closers and cancellation race to claim the select, and only the winner wakes it.
 * 5. A case's `selection` is set while it is in a list. Clearing it is another thread's last touch
 *    of a select that it has not claimed. */
#ifndef COAX_SYNC_CHANNEL_H
#define COAX_SYNC_CHANNEL_H

#include "sync/owner.h"

#include <coax/select.h>
#include <coax/task.h>

#include <errno.h>
#include <stdbool.h>

/* What a shared channel does in its own way. A table, so that other programs link no threads. */
struct coax__sharing {
    /* In between, `count` is right and the channel stands still. */
    void (*lock)(coax__channel *channel);
    void (*unlock)(coax__channel *channel);

    /* It may miss what lies behind a slot that another thread is still copying. */
    int (*state_of_case)(const coax_case *which);
    int (*try_put)(coax__channel *channel, const void *item);
    int (*try_get)(coax__channel *channel, void *out);

    /* For a caller that will wait after -EAGAIN. They may spin a little, and give up too early. */
    int (*put_soon)(coax__channel *channel, const void *item);
    int (*get_soon)(coax__channel *channel, void *out);

    /* Spins a little, and returns whether one of the cases became ready. */
    bool (*watch_cases)(const coax_case *cases, size_t count);

    /* Add to `boxes` and remove from it. */
    void (*keep_box)(coax__channel *channel, coax__link *box);
    void (*hand_out_box)(coax__channel *channel, coax__link *box);

    /* Leaves every box in `boxes`, and no other thread in the channel, so that it can be freed. */
    void (*settle)(coax__channel *channel);
    void (*release)(coax__channel *channel);
};

static inline void coax__check_channel(coax__channel *channel) {
    coax__check_owner(&channel->owner, "a channel");
}

static inline bool coax__is_shared(const coax__channel *channel) {
    return COAX__HAS_THREADS && channel->shared;
}

/* These enclose each look at a channel of either kind. */
static inline void coax__enter_channel(coax__channel *channel) {
    if (coax__is_shared(channel)) channel->shared->lock(channel);
    else coax__check_channel(channel);
}

static inline void coax__leave_channel(coax__channel *channel) {
    if (coax__is_shared(channel)) channel->shared->unlock(channel);
}

/* Common sizes take no call. */
COAX__INLINE void coax__copy_item(const coax__channel *channel, void *to, const void *from) {
    size_t size = channel->item_size;
    if (size == sizeof(uint64_t)) __builtin_memmove(to, from, sizeof(uint64_t));
    else if (size == sizeof(uint32_t)) __builtin_memmove(to, from, sizeof(uint32_t));
    else __builtin_memmove(to, from, size);
}

/* A size that would overflow becomes one that no allocator has. */
size_t coax__size_with_items(size_t header_size, size_t item_size, size_t capacity);
void coax__init_channel(coax__channel *channel, size_t item_size, size_t capacity);

/* Whether the list has a case that still waits, other than those of `own`. */
bool coax__has_live_case(coax__link *cases, const struct coax__selection *own);

static inline bool coax__has_partner(coax__line *line, const struct coax__selection *own) {
    return coax_has_waiters(&line->tasks) ||
           (coax__has_entries(&line->cases) && coax__has_live_case(&line->cases, own));
}

/* Whether a case can be carried out now: 0, -EAGAIN, or -EPIPE for never. Its channel is entered.
 */
COAX__INLINE int coax__state_of_case(const coax_case *which, const struct coax__selection *own) {
    coax__channel *channel = which->channel;
    if (which->kind == COAX__RECEIVE_CASE) {
        if (channel->count || coax__has_partner(&channel->senders, own)) return 0;
        return channel->closed ? -EPIPE : -EAGAIN;
    }
    if (which->kind == COAX__CLOSE_CASE) return channel->closed && !channel->count ? 0 : -EAGAIN;
    if (channel->closed) return -EPIPE;
    return channel->count < channel->capacity || coax__has_partner(&channel->receivers, own)
               ? 0
               : -EAGAIN;
}

/* Carries out a case that was ready, with the same results. */
static inline int coax__try_case(const coax_case *which) {
    if (which->kind == COAX__SEND_CASE) return coax__try_put(which->channel, which->u.item);
    return which->kind == COAX__RECEIVE_CASE ? coax__try_get(which->channel, which->u.out) : 0;
}

/* Waits until a partner carries out one of the cases, of which none is ready and some are open.
 * They join their lines starting from `first`. Returns its index, -EPIPE or the scope's error;
 * or, without having suspended, -EAGAIN if it lost a race with another thread. */
co_async int coax__wait_for_cases(coax_case *cases, size_t count, size_t first, bool any_is_shared);

/* Rule 1: wakes the first case's select, and returns its item's place; NULL if there is none. */
void *coax__commit_first_case(coax__link *cases);

/* Wakes what was taken from a shared channel's `woken`. */
void coax__wake_selections(struct coax__message *first);

/* Leaves each case out of its select, which fails if that was its last. */
void coax__drop_cases(coax__link *cases);

/* For a closed channel: commits the cases that wait for its end, if that has come. */
void coax__announce_if_drained(coax__channel *channel);

/* Decides how this thread's selects choose from now on. */
void coax__seed_selects(uint32_t seed);

/* Gives back the boxes of lazy sends that were discarded. */
void coax__release_boxes(coax__channel *channel);

/* Rule 2. The operation has had its effect, so cancellation meanwhile leaves the result alone. */
static inline co_async int coax__conclude(int result) {
    co_await coax_checkpoint();
    return result;
}

#endif
