/* Time that jumps to the next timer whenever all tasks wait. */
#include "debug/waits.h"
#include "debug/watched.h"
#include "platform/clock.h"
#include "runtime/hooks.h"
#include "runtime/scheduler.h"

#include <coax/testing.h>

enum {
    TASKS_GLANCED_AT = 256,
    SPEED_WITH_IO = 1000, /* of virtual time, while something real may come */
    GRACE_MAX_NS = 20000000,
    NAP_MAX_NS = 1000000, /* between looks at the other loops */
};

void coax_use_virtual_clock(bool is_on) {
    coax__set_virtual_time(is_on);
    if (!is_on) return;
    __atomic_store_n(&coax__is_observing, true, __ATOMIC_RELAXED);
    /* When the loop looks around must not depend on what came before. */
    struct coax__loop *loop = coax__this_loop();
    loop->steps_per_look = 1;
    loop->looked_at = loop->polled_at = coax_now();
}

void coax_advance_clock(int64_t ns) {
    if (ns > 0) coax__move_clock_to(coax__later_by(coax_now(), ns));
}

/* Returns whether all other loops sleep, with nothing to do, and counts their rests. */
static bool look_at_others(uint64_t *rests) {
    bool all_rest = true;
    for (struct coax__watched *other = coax__begin_reading_loops(); other; other = other->next) {
        if (other == &coax__this_thread) continue;
        const struct coax__loop *loop = other->loop;
        if (__atomic_load_n(&loop->has_roots, __ATOMIC_RELAXED))
            all_rest &= !__atomic_load_n(&loop->cx.inbox, __ATOMIC_SEQ_CST) &&
                        __atomic_load_n(&loop->cx.asleep, __ATOMIC_SEQ_CST) && !other->has_offloads;
        *rests += other->rests;
    }
    coax__end_reading_loops();
    return all_rest;
}

/* One look would miss work that is handed to a loop which it has passed. */
static bool are_others_working(void) {
    uint64_t first = 0;
    uint64_t second = 0;
    return !look_at_others(&first) || !look_at_others(&second) || first != second;
}

/* Real time to wait for before a jump. */
struct patience {
    int64_t ns;
    bool extends_while_others_work;
};

/* Work on other threads takes real time. What else is outside gets a moment to come. */
static struct patience patience_before(const struct coax__loop *loop, int64_t distance) {
    if (loop->offloads || loop->children_away) return (struct patience){.ns = distance};
    unsigned sources =
        coax__sources_of_waits(loop, are_others_working() ? SIZE_MAX : TASKS_GLANCED_AT);
    if (sources & COAX__WORK_SENT_OUT) return (struct patience){.ns = distance};
    if (!(sources & (COAX__ANY_THREAD | COAX__OUTSIDE))) return (struct patience){0};
    int64_t grace = distance / SPEED_WITH_IO + 1;
    return (struct patience){grace < GRACE_MAX_NS ? grace : GRACE_MAX_NS,
                             sources & COAX__ANY_THREAD};
}

static bool has_news(struct coax__loop *loop, int64_t due) {
    return loop->ready.head || coax__has_messages(loop) || coax__next_expiry(&loop->timers) != due;
}

/* Returns whether nothing came of it. */
static bool really_sleep(struct coax__loop *loop, int64_t ns, int64_t due) {
    int64_t began = coax__real_now();
    for (int64_t left = ns; left > 0; left = ns - (coax__real_now() - began)) {
        coax__sleep(loop, coax_now() + left);
        if (has_news(loop, due)) return false;
    }
    return true;
}

/* Returns whether nothing came of it. */
static bool wait_before_jump(struct coax__loop *loop, int64_t distance, int64_t due) {
    struct patience patience = patience_before(loop, distance);
    if (!patience.extends_while_others_work) return really_sleep(loop, patience.ns, due);
    for (int64_t began = coax__real_now(); patience.ns && coax__real_now() - began < distance;) {
        int64_t nap = patience.ns < NAP_MAX_NS ? patience.ns : NAP_MAX_NS;
        if (!really_sleep(loop, nap, due)) return false;
        if (!are_others_working()) patience.ns -= nap;
    }
    return !has_news(loop, due); /* the last to work may have sent something just before it slept */
}

bool coax__skip_time(struct coax__loop *loop) {
    if (!coax__is_virtual_time()) return false;
    if (loop->driver) loop->driver->wait(loop->driver, 0);
    if (loop->ready.head || coax__has_messages(loop)) return true;
    int64_t due = coax__next_expiry(&loop->timers);
    if (due == COAX_NEVER) {
        loop->pool.trim_at = COAX_NEVER; /* a time that would never come */
        coax__sleep_unless_deadlocked(loop);
        return true;
    }
    int64_t now = coax_now();
    if (due <= now || wait_before_jump(loop, due - now, due)) coax__move_clock_to(due);
    return true;
}
