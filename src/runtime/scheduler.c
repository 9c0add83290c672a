/* The trampoline: resumes ready tasks in turn, and looks at timers, wakes and I/O in between. */
#include "runtime/scheduler.h"

#include "runtime/frames.h"
#include "runtime/hooks.h"
#include "runtime/inbox.h"
#include "runtime/report.h"
#include "runtime/scope.h"
#include "runtime/waiting.h"

#include <coax/clock.h>

enum {
    /* Reading the clock costs ten switches, so it is done every so many: as many as fit in the
     * interval, going by the last ones. */
    STEPS_PER_LOOK_MAX = 128,
    LOOK_INTERVAL_NS = 250000,
    POLL_INTERVAL_NS = 1000000,
    STEPS_PER_LOOK_AFTER_SLEEP = 8,
    LONG_SLEEP_NS = 100000000,
};

static inline char *resume(coax__context *cx, coax__strand *strand, coax__word value) {
    cx->strand = strand;
    cx->scope = strand->scope;
    return coax__site_of(strand->frame)->resume(cx, strand->frame, value);
}

static void resume_and_commit(coax__context *cx, coax__strand *strand, coax__word value) {
    char *rest = resume(cx, strand, value);
    if (rest) coax__commit_frames(cx, cx->strand, rest);
}

static COAX__COLD void finish_bounces(struct coax__loop *loop) {
    while (loop->bounced) {
        coax__strand *strand = (coax__strand *)loop->bounced;
        loop->bounced = strand->node.link.next;
        loop->bounce_tail = &loop->bounced;
        loop->bouncing = false;
        resume_and_commit(&loop->cx, strand, strand->node.u.result);
    }
}

COAX__INLINE void step(struct coax__loop *loop, coax__strand *strand) {
    coax__context *cx = &loop->cx;
    coax__word value = strand->node.u.result;
    if (COAX__UNLIKELY(strand->scope->status) && (value & COAX__GAVE_UP_TURN)) {
        value = coax__int_word(strand->scope->status);
        if (COAX__HAS_DIAGNOSTICS) coax__note_ignored_cancellation(strand);
    }
    if (!COAX__FAVOURS_SPEED) {
        resume_and_commit(cx, strand, value);
        finish_bounces(loop);
        return;
    }
    const char *frame = strand->frame;
    char *rest = resume(cx, strand, value);
    if (__builtin_expect(rest == frame && cx->cursor == cx->scratch, 1)) {
        cx->cursor = NULL; /* it updated its frame in place, which a bounce never does */
        return;
    }
    /* The task may have another strand by now: see coax__detach_popped_child. */
    if (rest) coax__commit_frames(cx, cx->strand, rest);
    if (COAX__UNLIKELY(loop->bounced)) finish_bounces(loop);
}

static void step_unobserved(struct coax__loop *loop, coax__strand *strand) { step(loop, strand); }

void coax__step(struct coax__loop *loop, coax__strand *strand) {
    if (coax__is_observed()) coax__observe_step(loop, strand, step_unobserved);
    else step_unobserved(loop, strand);
}

static void take_in_wakes_and_timers(struct coax__loop *loop, int64_t now) {
    coax__deliver_messages(loop);
    coax__fire_timers(loop, now);
    if (COAX__HAS_POOL && now >= loop->pool.trim_at) coax__trim_pool(loop);
    if (COAX__HAS_IO) loop->looked_at = now;
}

void coax__poll(struct coax__loop *loop) {
    if (loop->driver) loop->driver->wait(loop->driver, 0);
    take_in_wakes_and_timers(loop, loop->polled_at = coax_now());
}

static void look_around(struct coax__loop *loop) {
    int64_t now = coax_now();
    if (!COAX__HAS_IO) {
        take_in_wakes_and_timers(loop, now);
        return;
    }
    int64_t elapsed = now - loop->looked_at;
    coax__note_lag(loop, elapsed);
    if (elapsed > LOOK_INTERVAL_NS)
        loop->steps_per_look =
            (int)(1 + (int64_t)loop->steps_per_look * LOOK_INTERVAL_NS / 2 / elapsed);
    else if (loop->steps_per_look <= STEPS_PER_LOOK_MAX / 2) loop->steps_per_look *= 2;

    coax__plan_trim(&loop->pool, now);
    if (now - loop->polled_at >= POLL_INTERVAL_NS) coax__poll(loop);
    else take_in_wakes_and_timers(loop, now);
}

static void sleep_until_woken(struct coax__loop *loop) {
    int64_t deadline = coax__next_expiry(&loop->timers);
    if (deadline > loop->pool.trim_at) deadline = loop->pool.trim_at;

    /* Kernels let a sleep run over by up to half a percent, so a long one is taken in two parts. */
    if (deadline != COAX_NEVER && deadline - loop->looked_at > LONG_SLEEP_NS)
        deadline -= (deadline - loop->looked_at) / 128;
    if (loop->steps_per_look > STEPS_PER_LOOK_AFTER_SLEEP)
        loop->steps_per_look = STEPS_PER_LOOK_AFTER_SLEEP;

    if (COAX__CAN_DEBUG) coax__on_idle(loop, deadline);
    else coax__sleep(loop, deadline);
    take_in_wakes_and_timers(loop, coax_now());
}

/* Returns when the queue is empty or it is time to look around. */
COAX__INLINE void run_steps(struct coax__loop *loop, bool is_observed) {
    for (int steps = COAX__HAS_IO ? loop->steps_per_look : 1; steps > 0; steps--) {
        if (is_observed) coax__choose_next(&loop->ready);
        coax__strand *strand = coax__dequeue(&loop->ready);
        if (!strand) return;
        if (COAX__UNLIKELY(strand->node.u.result & COAX__AFTER_NEWS)) {
            look_around(loop);
            coax__enqueue(&loop->ready, strand, strand->node.u.result & ~COAX__AFTER_NEWS);
            if (coax__is_observed()) return; /* a tool may just have been turned on */
            continue;
        }
        if (is_observed) coax__step(loop, strand);
        else step(loop, strand);
    }
}

static COAX__OUT_OF_LINE void run_unobserved(struct coax__loop *loop) { run_steps(loop, false); }

static void run_some(struct coax__loop *loop) {
    if (coax__is_observed()) run_steps(loop, true);
    else run_unobserved(loop);
}

COAX__INLINE void begin_running(struct coax__loop *loop, coax__queue *ready) {
    loop->cx.stack_limit = coax__stack_pointer() - COAX__STACK_BUDGET;
    loop->cx.queue = ready;
    loop->cx.fuel = COAX__FUEL;
}

struct coax__interrupted coax__enter_queue(struct coax__loop *loop, coax__queue *ready) {
    const coax__context *cx = &loop->cx;
    struct coax__interrupted outer = {cx->strand,        cx->scope,       cx->queue, loop->bounced,
                                      loop->bounce_tail, cx->stack_limit, cx->fuel};
    loop->bounced = NULL;
    loop->bounce_tail = &loop->bounced;
    begin_running(loop, ready);
    return outer;
}

void coax__leave_queue(struct coax__loop *loop, const struct coax__interrupted *outer) {
    loop->cx.strand = outer->strand;
    loop->cx.scope = outer->scope;
    loop->cx.queue = outer->queue;
    loop->bounced = outer->bounced;
    loop->bounce_tail = outer->bounce_tail;
    loop->cx.stack_limit = outer->stack_limit;
    loop->cx.fuel = outer->fuel;
}

void coax__run_turn(struct coax__loop *loop, int64_t ns) {
    begin_running(loop, &loop->ready);
    if (loop->steps_per_look > STEPS_PER_LOOK_AFTER_SLEEP)
        loop->steps_per_look = STEPS_PER_LOOK_AFTER_SLEEP;
    coax__poll(loop);
    for (int64_t end = loop->looked_at + ns; loop->ready.head && loop->looked_at < end;) {
        run_some(loop);
        coax__deliver_messages(loop);
        if (loop->ready.head) look_around(loop);
    }
    coax__plan_trim(&loop->pool, loop->looked_at);
    loop->cx.scope = NULL;
    if (coax__is_observed()) coax__on_pause();
}

/* Among very short turns, even one look in so many would be a tenth of the work. */
static bool has_just_looked(const struct coax__loop *loop) {
    return loop->steps_per_look > STEPS_PER_LOOK_MAX / 2 && !coax__is_observed() &&
           !coax__has_messages(loop) && coax__now_or_later() - loop->looked_at < LOOK_INTERVAL_NS;
}

static void run_between_polls(struct coax__loop *loop, const coax_scope *root) {
    loop->looked_at = loop->polled_at = coax_now();
    for (run_some(loop); root->children; run_some(loop)) {
        if (!loop->ready.head) coax__deliver_messages(loop);
        if (loop->ready.head) {
            if (!has_just_looked(loop)) look_around(loop);
            continue;
        }
        coax__plan_trim(&loop->pool, loop->looked_at);
        while (!loop->ready.head) sleep_until_woken(loop);
    }
    if (loop->driver) loop->driver->wait(loop->driver, 0);
}

/* With no kernel to ask, a look costs so little that one follows every step. */
static void run_without_polls(struct coax__loop *loop, const coax_scope *root) {
    while (root->children) {
        if (!loop->ready.head)
            coax__doorbell_wait(&loop->doorbell, coax__next_expiry(&loop->timers));
        look_around(loop);
        run_some(loop);
    }
}

void coax__run_scope(struct coax__loop *loop, coax_scope *root) {
    coax__context *cx = &loop->cx;
    begin_running(loop, &loop->ready);
    coax__add_root(loop, root);
    if (COAX__HAS_IO) run_between_polls(loop, root);
    else run_without_polls(loop, root);
    cx->scope = NULL;
    coax__remove_root(loop, root);
    if (coax__is_observed()) coax__on_pause();
}
