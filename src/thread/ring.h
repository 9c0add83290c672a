/* The buffer of a channel that crosses threads. sync/channel.h has the rules for waiting.
 *
 * 6. While nobody waits, an operation takes no lock. It claims a position by advancing its side's
 *    end, and the slot's `turn` says when it may have the slot: at that position for a sender, and
 *    at one more for a receiver. Only turns carry items, so positions can be relaxed.
 * 7. Whoever takes the lock sets FROZEN in both positions, after which no claim succeeds. They stay
 *    frozen while anybody waits, and once the channel is closed. A waiter's mark is thus in the
 *    very word that its partner has to change, so neither needs a fence to see the other.
 * 8. A claim made before the freeze may still be copying. The lock's holder waits for that turn. */
#ifndef COAX_THREAD_RING_H
#define COAX_THREAD_RING_H

#include "runtime/loop.h"
#include "sync/channel.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    FROZEN = 1,
    STEP = 2,    /* a position is a lap plus STEP times an index */
    APART = 128, /* processors fetch cache lines in pairs */
};

enum side { SENDER, RECEIVER, NOBODY };

/* The turns of a rendezvous's one slot: see shared_spin.c. */
enum { VACANT, INVITING, FILLING, FILLED };

/* It follows the channel in one block. */
struct ring {
    size_t lap, slot_size;
    struct {
        _Alignas(APART) atomic_size_t position;
    } ends[2];
    _Alignas(APART) atomic_int waiting_side; /* only a hint, so relaxed */
    _Alignas(APART) pthread_mutex_t lock;
    _Alignas(APART) pthread_mutex_t box_lock; /* for the channel's `boxes` */
    _Atomic(coax__link *) lone_box; /* NULL, or one that is kept here instead, without the lock */
    _Alignas(APART) char slots[];   /* each is its turn, and then its item */
};

#define RING_OFFSET ((sizeof(coax__channel) + APART - 1) / APART * APART)

static inline struct ring *ring_of(coax__channel *channel) {
    return (void *)((char *)channel + RING_OFFSET);
}

static inline size_t index_of(const struct ring *ring, size_t position) {
    return (position & (ring->lap - 1)) / STEP;
}

static inline atomic_size_t *turn_at(struct ring *ring, size_t position) {
    return (void *)(ring->slots + index_of(ring, position) * ring->slot_size);
}

static inline size_t after(coax__channel *channel, size_t position) {
    const struct ring *ring = ring_of(channel);
    if (index_of(ring, position) + 1 < channel->capacity) return position + STEP;
    return (position | (ring->lap - 1)) + 1;
}

static inline size_t position_of(struct ring *ring, enum side side) {
    return atomic_load_explicit(&ring->ends[side].position, memory_order_relaxed);
}

static inline enum side side_of(const coax_case *which) {
    return which->kind == COAX__SEND_CASE ? SENDER : RECEIVER;
}

/* Pairs with the release in use_slot. */
static inline bool has_turn(struct ring *ring, enum side side, size_t position) {
    return atomic_load_explicit(turn_at(ring, position), memory_order_acquire) == position + side;
}

/* Copies an item in or out. The release is the call's last touch of the channel. */
COAX__INLINE void use_slot(coax__channel *channel, enum side side, atomic_size_t *turn, void *item,
                           size_t next_turn) {
    coax__note_acquire(turn);
    if (side == SENDER) coax__copy_item(channel, turn + 1, item);
    else coax__copy_item(channel, item, turn + 1);
    coax__note_release(turn);
    atomic_store_explicit(turn, next_turn, memory_order_release);
}

COAX__INLINE void use_position(coax__channel *channel, enum side side, size_t position,
                               void *item) {
    struct ring *ring = ring_of(channel);
    use_slot(channel, side, turn_at(ring, position), item,
             position + (side == SENDER ? 1 : ring->lap));
}

/* Rule 6, for a channel with a capacity. Returns 0; -EAGAIN if the slot is not ready; -EBUSY if the
 * ring is frozen. */
COAX__INLINE int try_unlocked(coax__channel *channel, enum side side, void *item) {
    struct ring *ring = ring_of(channel);
    size_t position = position_of(ring, side);
    while (!(position & FROZEN)) {
        if (!has_turn(ring, side, position)) {
            size_t seen = position;
            position = position_of(ring, side);
            if (position == seen) return -EAGAIN;
        } else if (atomic_compare_exchange_weak_explicit(
                       &ring->ends[side].position, &position, after(channel, position),
                       memory_order_relaxed, memory_order_relaxed)) {
            use_position(channel, side, position, item);
            return 0;
        }
    }
    return -EBUSY;
}

/* shared_channel.c: the operation under the lock. Returns 0, -EAGAIN or -EPIPE. */
int coax__try_locked(coax__channel *channel, enum side side, void *item);

/* shared_spin.c: the members of coax__sharing with these names. */
int coax__put_soon(coax__channel *channel, const void *item);
int coax__get_soon(coax__channel *channel, void *out);
bool coax__watch_cases(const coax_case *cases, size_t count);

#endif
