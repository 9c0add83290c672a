/* What comes before a wait on a shared channel. A partner that is running on another core comes
 * sooner than a wait could be set up, so the task spins for a moment. It is not yet in line.
 *
 * A rendezvous has no buffer to spin on, so there the two meet in its one slot, whose turn goes
 *
 *     VACANT -> INVITING -> FILLING -> FILLED -> VACANT
 *
 * A receiver invites, and stays until it has the item or has taken the invitation back. So a sender
 * that accepts has found its partner, and neither needs the lock. Neither begins while the ring is
 * frozen, so they overtake nobody in line, and no close that came before them. */
#include "thread/ring.h"

#include <coax/clock.h>

#include <sched.h>

enum {
    IDLE_SPIN_NS = 2000,
    BUSY_SPIN_NS = 300, /* with the looks before the first at the clock, about a wait's cost */
    LOOKS_PER_CLOCK_READING = 16,
    BATCH_NS_PER_ITEM = 4,
    BATCH_ITEMS_MIN = 16,
    BATCH_ITEMS_MAX = 128,
};

struct spin {
    unsigned looks;
    int64_t end;
};

static _Thread_local struct {
    struct coax__spinner spinner;
    const void *last_end; /* of a ring, that this thread sent or received at */
} local;

static bool has_other_work(const struct coax__loop *loop) {
    /* A child that has never suspended is keeping its parent waiting. */
    return loop && loop->cx.scope && (!loop->cx.strand || loop->ready.head);
}

/* Pauses, and returns whether to look again. */
static inline bool goes_on(struct spin *spin) {
    if (!spin->looks && !coax__should_spin(&local.spinner)) return false;
    coax__relax();
    if (++spin->looks % LOOKS_PER_CLOCK_READING) return true;
    int64_t now = coax_now();
    if (!spin->end)
        spin->end = now + (has_other_work(coax__thread_loop) ? BUSY_SPIN_NS : IDLE_SPIN_NS);
    if (now < spin->end) return true;
    local.spinner.waits_to_skip = local.spinner.penalty;
    local.spinner.penalty = (uint8_t)(local.spinner.penalty << 1 | 1);
    return false;
}

static inline void note_success(const struct spin *spin) {
    if (spin->looks) local.spinner.penalty = 0;
}

static inline bool is_frozen(struct ring *ring, enum side side) {
    return position_of(ring, side) & FROZEN;
}

/* Whether a frozen ring has nothing for that side until it thaws. */
static inline bool has_line_of(struct ring *ring, enum side side) {
    return atomic_load_explicit(&ring->waiting_side, memory_order_relaxed) == (int)side;
}

/* Keeping out of a line for a moment lets it run empty, after which no item needs the lock or a
 * wake. Returns whether it did. One that has only grown shorter was worth the time too. */
static bool outlast_line(struct ring *ring, enum side side) {
    size_t start = position_of(ring, side);
    for (struct spin spin = {0}; has_line_of(ring, side);) {
        if (goes_on(&spin)) continue;
        if (position_of(ring, side) != start) local.spinner = (struct coax__spinner){0};
        return false;
    }
    return true;
}

/* Rendezvous */

/* Acquires the last use of the slot, released in use_slot. */
static bool advance(atomic_size_t *turn, size_t from, size_t to) {
    return atomic_load_explicit(turn, memory_order_relaxed) == from &&
           atomic_compare_exchange_strong_explicit(turn, &from, to, memory_order_acquire,
                                                   memory_order_relaxed);
}

static bool is_filled(atomic_size_t *turn) {
    return atomic_load_explicit(turn, memory_order_acquire) == FILLED;
}

/* These two return as try_unlocked. */
static int accept_invitation(coax__channel *channel, void *item) {
    struct ring *ring = ring_of(channel);
    if (is_frozen(ring, SENDER)) return -EBUSY;
    if (!advance(turn_at(ring, 0), INVITING, FILLING)) return -EAGAIN;
    use_slot(channel, SENDER, turn_at(ring, 0), item, FILLED);
    return 0;
}

static int invite(coax__channel *channel, void *out) {
    struct ring *ring = ring_of(channel);
    atomic_size_t *turn = turn_at(ring, 0);
    if (is_frozen(ring, RECEIVER)) return -EBUSY;
    if (!advance(turn, VACANT, INVITING)) return -EAGAIN;
    struct spin spin = {0};
    while (!is_filled(turn) && !is_frozen(ring, RECEIVER) && goes_on(&spin)) continue;
    if (advance(turn, INVITING, VACANT)) return is_frozen(ring, RECEIVER) ? -EBUSY : -EAGAIN;
    while (!is_filled(turn)) sched_yield();
    use_slot(channel, RECEIVER, turn, out, VACANT);
    note_success(&spin);
    return 0;
}

/* Single operations */

/* A thread that follows its partner item by item takes each slot's cache line from it twice. */
static void let_a_batch_gather(const coax__channel *channel) {
    size_t items = channel->capacity < BATCH_ITEMS_MAX ? channel->capacity : BATCH_ITEMS_MAX;
    if (items < BATCH_ITEMS_MIN) return;
    for (int64_t end = coax_now() + (int64_t)items * BATCH_NS_PER_ITEM; coax_now() < end;)
        coax__relax();
}

/* Returns as try_unlocked. */
static int spin_for_slot(coax__channel *channel, enum side side, void *item, bool is_streaming) {
    if (!channel->capacity && side == RECEIVER) return invite(channel, item);
    for (struct spin spin = {0};;) {
        int result = channel->capacity ? try_unlocked(channel, side, item)
                                       : accept_invitation(channel, item);
        if (!result) note_success(&spin);
        if (result != -EAGAIN || !goes_on(&spin)) return result;
        if (is_streaming && spin.looks == 1) let_a_batch_gather(channel);
    }
}

static COAX__OUT_OF_LINE int spin_for_partner(coax__channel *channel, enum side side, void *item,
                                              bool is_streaming) {
    struct ring *ring = ring_of(channel);
    if (has_line_of(ring, side) && !outlast_line(ring, side)) return -EAGAIN;
    int result = spin_for_slot(channel, side, item, is_streaming);
    return result == -EBUSY ? coax__try_locked(channel, side, item) : result;
}

COAX__INLINE int try_soon(coax__channel *channel, enum side side, void *item) {
    const void *last_end = local.last_end;
    local.last_end = &ring_of(channel)->ends[side];
    if (channel->capacity && !try_unlocked(channel, side, item)) return 0;
    return spin_for_partner(channel, side, item, last_end == local.last_end);
}

int coax__put_soon(coax__channel *channel, const void *item) {
    return try_soon(channel, SENDER, (void *)item);
}

int coax__get_soon(coax__channel *channel, void *out) { return try_soon(channel, RECEIVER, out); }

/* Selects */

/* A select cannot invite, so it sees a rendezvous only from the line. */
static bool can_be_watched(const coax_case *which) {
    return which->channel && which->channel->shared && which->channel->capacity &&
           which->kind != COAX__CLOSE_CASE && !is_frozen(ring_of(which->channel), side_of(which));
}

static bool looks_ready(const coax_case *which) {
    struct ring *ring = ring_of(which->channel);
    return has_turn(ring, side_of(which), position_of(ring, side_of(which)));
}

bool coax__watch_cases(const coax_case *cases, size_t count) {
    for (struct spin spin = {0};;) {
        bool has_hope = false;
        for (const coax_case *which = cases; which < cases + count; which++) {
            if (!can_be_watched(which)) continue;
            has_hope = true;
            if (!looks_ready(which)) continue;
            note_success(&spin);
            return true;
        }
        if (!has_hope || !goes_on(&spin)) return false;
    }
}
