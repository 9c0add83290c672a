#include "runtime/timers.h"

#include "platform/platform.h"
#include "runtime/scope.h"
#include "runtime/waiting.h"

#include <coax/clock.h>

/* A timer's `due` holds its tick above one bit for its owner. */
static uint64_t due_tick(const coax__node *timer) { return timer->u.due >> 1; }

int64_t coax__deadline_after(int64_t ns) { return coax__later_by(coax__now_or_later(), ns); }

static void insert(struct coax__wheel *wheel, coax__node *timer) {
    uint64_t tick = due_tick(timer);
    unsigned level = (63U - (unsigned)__builtin_clzll((tick ^ wheel->tick) | 1)) / COAX__DIGIT_BITS;
    unsigned index = (unsigned)(tick >> level * COAX__DIGIT_BITS) % COAX__WHEEL_SLOTS;
    uint64_t bit = (uint64_t)1 << index;
    if (!(wheel->maybe_occupied[level] & bit)) {
        wheel->maybe_occupied[level] |= bit;
        coax__list_init(&wheel->slots[level][index]);
    }
    coax__list_append(&wheel->slots[level][index], &timer->link);
}

void coax__arm_timer(struct coax__wheel *wheel, coax__node *timer, enum coax__timer_owner owner,
                     int64_t when) {
    uint64_t tick = ((uint64_t)when >> COAX__TICK_BITS) + 1;
    timer->u.due = tick << 1 | owner;
    insert(wheel, timer);
}

/* Returns the occupied slot that the wheel reaches first, and the tick at which it does. */
static coax__link *first_slot(struct coax__wheel *wheel, uint64_t *tick) {
    for (unsigned level = 0; level < COAX__WHEEL_LEVELS; level++) {
        uint64_t *bits = &wheel->maybe_occupied[level];
        for (; *bits; *bits &= *bits - 1) {
            unsigned index = (unsigned)__builtin_ctzll(*bits);
            coax__link *slot = &wheel->slots[level][index];
            if (!coax__has_entries(slot)) continue;
            unsigned shift = level * COAX__DIGIT_BITS;
            uint64_t higher_digits = wheel->tick >> shift >> COAX__DIGIT_BITS;
            *tick = (higher_digits << COAX__DIGIT_BITS | index) << shift;
            return slot;
        }
    }
    return NULL;
}

int64_t coax__next_expiry(struct coax__wheel *wheel) {
    uint64_t tick;
    if (!first_slot(wheel, &tick) || tick > COAX_NEVER >> COAX__TICK_BITS) return COAX_NEVER;
    return (int64_t)(tick << COAX__TICK_BITS);
}

static void fire(coax__node *timer) {
    if ((timer->u.due & 1) == COAX__SLEEP_TIMER) coax__end_wait((coax__strand *)timer, 0);
    else coax__expire_scope((void *)((char *)timer - offsetof(coax_scope, timer)));
}

void coax__fire_timers(struct coax__loop *loop, int64_t now) {
    struct coax__wheel *wheel = &loop->timers;
    uint64_t now_tick = (uint64_t)now >> COAX__TICK_BITS;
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
            if (due_tick(timer) == tick) {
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
