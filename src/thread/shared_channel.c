/* Channels that cross threads. sync/channel.h has the rules for waiting; these are the buffer's.
 *
 * 6. While nobody waits, an operation takes no lock. It claims a position by advancing `tail` or
 *    `head`, and the slot's `turn` says when it may have the slot: at that position for a sender,
 *    and at one more for a receiver. Only turns carry items, so positions can be relaxed.
 * 7. Whoever takes the lock sets FROZEN in both positions, after which no claim succeeds. They stay
 *    frozen while anybody waits, and once the channel is closed. A waiter's mark is thus in the
 * very word that its partner has to change, so neither needs a fence to see the other.
 * 8. A claim made before the freeze may still be copying. The lock's holder waits for that turn. */
#define _GNU_SOURCE
#include "runtime/loop.h"
#include "runtime/spin.h"
#include "sync/channel.h"

#include <coax/clock.h>

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    FROZEN = 1,
    STEP = 2, /* a position is a lap plus STEP times an index */
    SENDER = 0,
    RECEIVER = 1,
    APART = 128, /* processors fetch cache lines in pairs */
    SPIN_NS = 2000,
    TRIES_PER_LOOK = 16, /* at the clock */
};

struct slot {
    atomic_size_t turn;
    char item[];
};

/* It follows the channel in one block. */
struct ring {
    size_t lap, slot_size;
    struct {
        _Alignas(APART) atomic_size_t position;
    } ends[2]; /* the senders' tail and the receivers' head */
    _Alignas(APART) pthread_mutex_t lock;
    _Alignas(APART) pthread_mutex_t box_lock;
    _Alignas(APART) char slots[];
};

#define RING_OFFSET ((sizeof(coax__channel) + APART - 1) / APART * APART)

static struct ring *ring_of(coax__channel *channel) {
    return (void *)((char *)channel + RING_OFFSET);
}

static size_t index_of(const struct ring *ring, size_t position) {
    return (position & (ring->lap - 1)) / STEP;
}

static struct slot *slot_at(struct ring *ring, size_t position) {
    return (void *)(ring->slots + index_of(ring, position) * ring->slot_size);
}

static size_t after(coax__channel *channel, size_t position) {
    const struct ring *ring = ring_of(channel);
    if (index_of(ring, position) + 1 < channel->capacity) return position + STEP;
    return (position | (ring->lap - 1)) + 1;
}

static size_t position_of(struct ring *ring, int side) {
    return atomic_load_explicit(&ring->ends[side].position, memory_order_relaxed);
}

static void set_position(struct ring *ring, int side, size_t position) {
    atomic_store_explicit(&ring->ends[side].position, position, memory_order_relaxed);
}

/* Pairs with the release in use_slot. */
static bool has_turn(struct ring *ring, int side, size_t position) {
    return atomic_load_explicit(&slot_at(ring, position)->turn, memory_order_acquire) ==
           position + (size_t)side;
}

/* Copies an item in or out. The release is the call's last touch of the channel. */
COAX__INLINE void use_slot(coax__channel *channel, int side, size_t position, void *item) {
    struct ring *ring = ring_of(channel);
    struct slot *slot = slot_at(ring, position);
    coax__note_acquire(&slot->turn);
    if (side == SENDER) coax__copy_item(channel, slot->item, item);
    else coax__copy_item(channel, item, slot->item);
    coax__note_release(&slot->turn);
    atomic_store_explicit(&slot->turn, position + (side == SENDER ? 1 : ring->lap),
                          memory_order_release);
}

/* Rule 6. Returns 0; -EAGAIN if the slot is not ready; -EBUSY if the ring is frozen. */
COAX__INLINE int try_unlocked(coax__channel *channel, int side, void *item) {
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
            use_slot(channel, side, position, item);
            return 0;
        }
    }
    return -EBUSY;
}

/* Under the lock */

/* Acquire keeps the second freeze after the first, so the two positions are never a lap apart by
 * more than the buffer allows. */
static size_t freeze(struct ring *ring, int side) {
    size_t position = position_of(ring, side);
    if (!(position & FROZEN))
        position =
            atomic_fetch_or_explicit(&ring->ends[side].position, FROZEN, memory_order_acquire);
    return position & ~(size_t)FROZEN;
}

static void lock(coax__channel *channel) {
    struct ring *ring = ring_of(channel);
    pthread_mutex_lock(&ring->lock);
    size_t tail = freeze(ring, SENDER);
    size_t head = freeze(ring, RECEIVER);
    channel->count = index_of(ring, tail) - index_of(ring, head);
    if ((tail ^ head) & ~(ring->lap - 1)) channel->count += channel->capacity;
}

static void unlock(coax__channel *channel) {
    struct ring *ring = ring_of(channel);
    if (channel->capacity && !channel->closed && !coax__has_entries(&channel->senders.cases) &&
        !coax__has_entries(&channel->receivers.cases))
        for (int side = SENDER; side <= RECEIVER; side++)
            set_position(ring, side, position_of(ring, side) & ~(size_t)FROZEN);
    struct coax__selection *woken = channel->woken;
    channel->woken = NULL;
    pthread_mutex_unlock(&ring->lock);
    coax__wake_selections(woken);
}

static void use_next_slot(coax__channel *channel, int side, void *item) {
    struct ring *ring = ring_of(channel);
    size_t position = position_of(ring, side) & ~(size_t)FROZEN;
    while (!has_turn(ring, side, position)) sched_yield(); /* rule 8 */
    set_position(ring, side, after(channel, position) | FROZEN);
    use_slot(channel, side, position, item);
}

static int put_locked(coax__channel *channel, void *item) {
    if (channel->closed) return -EPIPE;
    void *place = coax__commit_first_case(&channel->receivers.cases);
    if (place) coax__copy_item(channel, place, item);
    else if (channel->count < channel->capacity) use_next_slot(channel, SENDER, item);
    else return -EAGAIN;
    return 0;
}

static int get_locked(coax__channel *channel, void *out) {
    void *offered = coax__commit_first_case(&channel->senders.cases);
    if (!channel->count) {
        if (!offered) return channel->closed ? -EPIPE : -EAGAIN;
        coax__copy_item(channel, out, offered);
        return 0;
    }
    use_next_slot(channel, RECEIVER, out);
    if (offered) use_next_slot(channel, SENDER, offered);
    else if (!--channel->count && channel->closed) coax__announce_if_drained(channel);
    return 0;
}

static int try_locked(coax__channel *channel, int side, void *item) {
    lock(channel);
    int result = side == SENDER ? put_locked(channel, item) : get_locked(channel, item);
    unlock(channel);
    return result;
}

/* The operations */

/* A slot that is not ready may only be in the middle of a copy, with others ready behind it. */
static bool is_at_other_end(struct ring *ring, int side) {
    size_t own = position_of(ring, side);
    return position_of(ring, !side) + (side == SENDER ? ring->lap : 0) == own && !(own & FROZEN);
}

static int peek(const coax_case *which) {
    struct ring *ring = ring_of(which->channel);
    int side = which->kind == COAX__SEND_CASE ? SENDER : RECEIVER;
    size_t position = position_of(ring, side);
    if (position & FROZEN) return -EBUSY;
    if (which->kind == COAX__CLOSE_CASE) return -EAGAIN;
    if (has_turn(ring, side, position)) return 0;
    return is_at_other_end(ring, side) ? -EAGAIN : -EBUSY;
}

static int try_side(coax__channel *channel, int side, void *item) {
    int result = try_unlocked(channel, side, item);
    if (!result || (result == -EAGAIN && is_at_other_end(ring_of(channel), side))) return result;
    return try_locked(channel, side, item);
}

static int try_put(coax__channel *channel, const void *item) {
    return try_side(channel, SENDER, (void *)item);
}

static int try_get(coax__channel *channel, void *out) { return try_side(channel, RECEIVER, out); }

static _Thread_local struct coax__spinner spinner;

static bool has_other_work(const struct coax__loop *loop) {
    /* A child that has never suspended is keeping its parent waiting. */
    return loop && loop->cx.scope && (!loop->cx.strand || loop->ready.head);
}

/* A partner that is running on another core comes sooner than a wait could be set up. Returns as
 * try_unlocked. */
static int spin(coax__channel *channel, int side, void *item) {
    if (has_other_work(coax__thread_loop) || !coax__should_spin(&spinner)) return -EAGAIN;
    for (int64_t until = 0; !until || coax_now() < until;) {
        for (int i = 0; i < TRIES_PER_LOOK; i++) {
            coax__relax();
            int result = try_unlocked(channel, side, item);
            if (!result) spinner.penalty = 0;
            if (result != -EAGAIN) return result;
        }
        if (!until) until = coax_now() + SPIN_NS;
    }
    spinner.waits_to_skip = spinner.penalty;
    spinner.penalty = (uint8_t)(spinner.penalty << 1 | 1);
    return -EAGAIN;
}

COAX__INLINE int try_soon(coax__channel *channel, int side, void *item) {
    int result = try_unlocked(channel, side, item);
    if (result == -EAGAIN) result = spin(channel, side, item);
    return result == -EBUSY ? try_locked(channel, side, item) : result;
}

static int put_soon(coax__channel *channel, const void *item) {
    return try_soon(channel, SENDER, (void *)item);
}

static int get_soon(coax__channel *channel, void *out) { return try_soon(channel, RECEIVER, out); }

static void lock_boxes(coax__channel *channel) { pthread_mutex_lock(&ring_of(channel)->box_lock); }

static void unlock_boxes(coax__channel *channel) {
    pthread_mutex_unlock(&ring_of(channel)->box_lock);
}

/* Making and freeing */

static size_t slot_size(size_t item_size) {
    return coax__padded(sizeof(struct slot) + item_size, _Alignof(struct slot));
}

static size_t block_size(size_t item_size, size_t capacity) {
    return coax__size_with_items(RING_OFFSET + sizeof(struct ring), slot_size(item_size), capacity);
}

static void release(coax__channel *channel) {
    pthread_mutex_destroy(&ring_of(channel)->lock);
    pthread_mutex_destroy(&ring_of(channel)->box_lock);
    coax__release(channel, block_size(channel->item_size, channel->capacity));
}

void *coax__new_shared_channel(size_t item_size, size_t capacity) {
    static const struct coax__sharing sharing = {lock,         unlock,   peek,     try_put,
                                                 try_get,      put_soon, get_soon, lock_boxes,
                                                 unlock_boxes, release};
    coax__channel *channel = coax__allocate(block_size(item_size, capacity), APART);
    coax__init_channel(channel, item_size, capacity);
    channel->shared = &sharing;

    struct ring *ring = ring_of(channel);
    *ring = (struct ring){.lap = STEP,
                          .slot_size = slot_size(item_size),
                          .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                          .box_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    while (ring->lap / STEP < capacity) ring->lap *= 2;
    for (size_t position = 0; position < capacity * STEP; position += STEP)
        atomic_init(&slot_at(ring, position)->turn, position);
    /* A rendezvous has no slot, and never thaws. */
    for (int side = SENDER; !capacity && side <= RECEIVER; side++) set_position(ring, side, FROZEN);
    return channel;
}
