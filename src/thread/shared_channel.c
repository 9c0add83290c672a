/* Channels that cross threads: what takes the lock, and their life. ring.h has the numbered rules.
 */
#define _GNU_SOURCE
#include "thread/ring.h"

#include <sched.h>

static void set_position(struct ring *ring, enum side side, size_t position) {
    atomic_store_explicit(&ring->ends[side].position, position, memory_order_relaxed);
}

/* Under the lock */

/* Acquire keeps the second freeze after the first, so the two positions are never a lap apart by
 * more than the buffer allows. */
static size_t freeze(struct ring *ring, enum side side) {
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
    bool senders_wait = coax__has_entries(&channel->senders.cases);
    bool receivers_wait = coax__has_entries(&channel->receivers.cases);
    int waiting_side = senders_wait == receivers_wait ? NOBODY : senders_wait ? SENDER : RECEIVER;
    if (waiting_side != atomic_load_explicit(&ring->waiting_side, memory_order_relaxed))
        atomic_store_explicit(&ring->waiting_side, waiting_side, memory_order_relaxed);
    if (!channel->closed && !senders_wait && !receivers_wait)
        for (enum side side = SENDER; side <= RECEIVER; side++)
            set_position(ring, side, position_of(ring, side) & ~(size_t)FROZEN);
    struct coax__message *woken = channel->woken;
    channel->woken = NULL;
    pthread_mutex_unlock(&ring->lock);
    coax__wake_selections(woken);
}

static void use_next_slot(coax__channel *channel, enum side side, void *item) {
    struct ring *ring = ring_of(channel);
    size_t position = position_of(ring, side) & ~(size_t)FROZEN;
    while (!has_turn(ring, side, position)) sched_yield(); /* rule 8 */
    set_position(ring, side, after(channel, position) | FROZEN);
    use_position(channel, side, position, item);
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

int coax__try_locked(coax__channel *channel, enum side side, void *item) {
    lock(channel);
    int result = side == SENDER ? put_locked(channel, item) : get_locked(channel, item);
    unlock(channel);
    return result;
}

/* Without waiting */

/* A slot that is not ready may only be in the middle of a copy, with others ready behind it. */
static bool is_at_other_end(struct ring *ring, enum side side) {
    size_t own = position_of(ring, side);
    return position_of(ring, !side) + (side == SENDER ? ring->lap : 0) == own && !(own & FROZEN);
}

/* A look at the other end would take its cache line from the partner. */
static int state_of_case(const coax_case *which) {
    coax__channel *channel = which->channel;
    struct ring *ring = ring_of(channel);
    size_t position = position_of(ring, side_of(which));
    if (!(position & FROZEN)) {
        bool uses_a_slot = which->kind != COAX__CLOSE_CASE && channel->capacity;
        return uses_a_slot && has_turn(ring, side_of(which), position) ? 0 : -EAGAIN;
    }
    lock(channel);
    int state = coax__state_of_case(which, NULL);
    unlock(channel);
    return state;
}

COAX__INLINE int try_side(coax__channel *channel, enum side side, void *item) {
    int result = channel->capacity ? try_unlocked(channel, side, item) : -EBUSY;
    if (!result || (result == -EAGAIN && is_at_other_end(ring_of(channel), side))) return result;
    return coax__try_locked(channel, side, item);
}

static int try_put(coax__channel *channel, const void *item) {
    return try_side(channel, SENDER, (void *)item);
}

static int try_get(coax__channel *channel, void *out) { return try_side(channel, RECEIVER, out); }

/* Boxes. Most are handed out at once, so one at a time does without the lock. Relaxed: a box goes
 * to its send with the task, and the channel is freed only after others have finished with it. */

static void keep_box(coax__channel *channel, coax__link *box) {
    struct ring *ring = ring_of(channel);
    coax__link *none = NULL;
    if (atomic_compare_exchange_strong_explicit(&ring->lone_box, &none, box, memory_order_relaxed,
                                                memory_order_relaxed))
        return;
    pthread_mutex_lock(&ring->box_lock);
    coax__list_append(&channel->boxes, box);
    pthread_mutex_unlock(&ring->box_lock);
}

static void hand_out_box(coax__channel *channel, coax__link *box) {
    struct ring *ring = ring_of(channel);
    if (atomic_load_explicit(&ring->lone_box, memory_order_relaxed) == box) {
        atomic_store_explicit(&ring->lone_box, NULL, memory_order_relaxed);
        return;
    }
    pthread_mutex_lock(&ring->box_lock);
    coax__list_remove(box);
    pthread_mutex_unlock(&ring->box_lock);
}

/* Making and freeing */

static size_t slot_size(size_t item_size) {
    return coax__padded(sizeof(atomic_size_t) + item_size, _Alignof(atomic_size_t));
}

static size_t slot_count(size_t capacity) { return capacity ? capacity : 1; }

static size_t block_size(size_t item_size, size_t capacity) {
    return coax__size_with_items(RING_OFFSET + sizeof(struct ring), slot_size(item_size),
                                 slot_count(capacity));
}

/* A sender may free a rendezvous while its partner is still taking the item from the slot. Pairs
 * with the release in use_slot. */
static void wait_for_last_receiver(atomic_size_t *turn) {
    while (atomic_load_explicit(turn, memory_order_acquire) == FILLED) sched_yield();
    coax__note_acquire(turn);
}

static void settle(coax__channel *channel) {
    struct ring *ring = ring_of(channel);
    if (!channel->capacity) wait_for_last_receiver(turn_at(ring, 0));
    coax__link *box = atomic_load_explicit(&ring->lone_box, memory_order_relaxed);
    if (box) coax__list_append(&channel->boxes, box);
}

static void release(coax__channel *channel) {
    pthread_mutex_destroy(&ring_of(channel)->lock);
    pthread_mutex_destroy(&ring_of(channel)->box_lock);
    coax__release(channel, block_size(channel->item_size, channel->capacity));
}

void *coax__new_shared_channel(size_t item_size, size_t capacity) {
    static const struct coax__sharing sharing = {
        .lock = lock,
        .unlock = unlock,
        .state_of_case = state_of_case,
        .try_put = try_put,
        .try_get = try_get,
        .put_soon = coax__put_soon,
        .get_soon = coax__get_soon,
        .watch_cases = coax__watch_cases,
        .keep_box = keep_box,
        .hand_out_box = hand_out_box,
        .settle = settle,
        .release = release,
    };
    coax__channel *channel = coax__allocate(block_size(item_size, capacity), APART);
    coax__init_channel(channel, item_size, capacity);
    channel->shared = &sharing;

    struct ring *ring = ring_of(channel);
    *ring = (struct ring){.lap = STEP,
                          .slot_size = slot_size(item_size),
                          .waiting_side = NOBODY,
                          .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                          .box_lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};
    while (ring->lap / STEP < capacity) ring->lap *= 2;
    for (size_t position = 0; position < slot_count(capacity) * STEP; position += STEP)
        atomic_init(turn_at(ring, position), position);
    return channel;
}
