#include "runtime/timers.h"

#include "platform/platform.h"
#include "runtime/scope.h"
#include "runtime/waiting.h"

#include <coax/clock.h>

/* A tick is named by the time at which it begins. A timer's `due` is its tick plus its owner. */
static uint64_t tick_of(uint64_t time) { return time & UINT64_MAX << COAX__TICK_BITS; }

static unsigned bits_below(unsigned level) { return COAX__TICK_BITS + level * COAX__DIGIT_BITS; }

int64_t coax__deadline_after(int64_t ns) { return coax__later_by(coax__now_or_later(), ns); }

static void insert(struct coax__wheel *wheel, coax__node *timer) {
    uint64_t difference = (timer->u.due ^ wheel->tick) | 1U << COAX__TICK_BITS;
    unsigned level =
        (63U - COAX__TICK_BITS - (unsigned)__builtin_clzll(difference)) / COAX__DIGIT_BITS;
    unsigned index = (unsigned)(timer->u.due >> bits_below(level)) % COAX__WHEEL_SLOTS;
    coax__slot_bits bit = (coax__slot_bits)1 << index;
    if (!(wheel->maybe_occupied[level] & bit)) {
        wheel->maybe_occupied[level] |= bit;
        coax__list_init(&wheel->slots[level][index]);
    }
    coax__list_append(&wheel->slots[level][index], &timer->link);
}

void coax__arm_timer(struct coax__wheel *wheel, coax__node *timer, enum coax__timer_owner owner,
                     int64_t when) {
    timer->u.due = tick_of((uint64_t)when + (1U << COAX__TICK_BITS)) | owner;
    insert(wheel, timer);
}

/* Returns the occupied slot that the wheel reaches first, and the tick at which it does. */
static coax__link *first_slot(struct coax__wheel *wheel, uint64_t *tick) {
    for (unsigned level = 0; level < COAX__WHEEL_LEVELS; level++) {
        coax__slot_bits *bits = &wheel->maybe_occupied[level];
        for (; *bits; *bits &= *bits - 1) {
            coax__link *slot = &wheel->slots[level][coax__lowest_slot(*bits)];
            if (!coax__has_entries(slot)) continue;
            /* Its timers differ only in their lower digits. */
            *tick = ((coax__node *)slot->next)->u.due & UINT64_MAX << bits_below(level);
            return slot;
        }
    }
    return NULL;
}

int64_t coax__next_expiry(struct coax__wheel *wheel) {
    uint64_t tick;
    return first_slot(wheel, &tick) && tick <= COAX_NEVER ? (int64_t)tick : COAX_NEVER;
}

static void fire(coax__node *timer) {
    if ((timer->u.due & 1) != COAX__SLEEP_TIMER) {
        coax__expire_scope(COAX__CONTAINER(timer, coax_scope, timer));
        return;
    }
    coax__strand *sleeper = (coax__strand *)timer;
    if (COAX__FAVOURS_SPEED) __builtin_prefetch(sleeper->frame); /* it has had time to go cold */
    coax__end_wait(sleeper, 0);
}

void coax__fire_timers(struct coax__loop *loop, int64_t now) {
    struct coax__wheel *wheel = &loop->timers;
    uint64_t now_tick = tick_of((uint64_t)now);
    if (now_tick <= wheel->tick) return;
    /* Cancel functions may ask about the scope, and the last task's may be gone. */
    coax_scope *scope = loop->cx.scope;
    loop->cx.scope = &loop->between_tasks;
    uint64_t tick;
    for (coax__link *slot; (slot = first_slot(wheel, &tick)) && tick <= now_tick;) {
        wheel->tick = tick;
        /* One at a time: cancelling a scope disarms its sleepers, which may be in this slot. */
        while (coax__has_entries(slot)) {
            coax__node *timer = (coax__node *)slot->next;
            if (tick_of(timer->u.due) == tick) {
                fire(timer);
            } else {
                coax__list_remove(&timer->link);
                insert(wheel, timer);
            }
        }
    }
    wheel->tick = now_tick;
    loop->cx.scope = scope;
}
