/* What the parts of channels and select share.
 *
 * 1. Whoever finds a partner waiting completes the partner's operation too. A woken task has only
 *    its result to collect, so cancellation cannot lose the item and the channel may be gone.
 * 2. An operation takes its turn to yield after its work, not before, so it never comes back to a
 *    channel that may have been freed.
 * 3. A select's cases stay in their lists until it runs again. Once its task no longer waits they
 *    are stale, and whoever meets one withdraws it. */
#ifndef COAX_SYNC_CHANNEL_H
#define COAX_SYNC_CHANNEL_H

#include <coax/select.h>
#include <coax/task.h>

#include <stdbool.h>

/* Whether a case that has a channel can be carried out now: 0, -EAGAIN, or -EPIPE for never. */
int coax__probe_case(const coax_case *which);

/* Waits until a partner carries out one of the cases, of which none is ready and some are open.
 * They join their lines starting from `first`. Returns its index, -EPIPE or the scope's error. */
co_async int coax__wait_for_cases(coax_case *cases, size_t count, size_t first);

/* Rule 1: wakes the first case's select, and returns its item's place; NULL if there is none. */
void *coax__commit_first_case(coax__link *cases);

/* Leaves each case out of its select, which fails if that was its last. */
void coax__drop_cases(coax__link *cases);

/* For a closed channel: commits the cases that wait for its end, if that has come. */
void coax__announce_if_drained(coax__channel *channel);

/* Gives back the boxes of lazy sends that were discarded. */
void coax__release_boxes(coax__channel *channel);

/* Rule 2. The operation has had its effect, so cancellation meanwhile leaves the result alone. */
static inline co_async int coax__conclude(int result) {
    co_await coax_checkpoint();
    return result;
}

/* A Weyl sequence through MurmurHash3's finaliser. */
static inline uint32_t coax__next_random(uint32_t *state) {
    uint32_t bits = *state += 0x9e3779b9U;
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

#endif
