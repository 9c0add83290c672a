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

/* Work on other threads takes real time. What else is outside gets a moment to come. */
static int64_t real_wait_before(const struct coax__loop *loop, int64_t distance) {
    if (loop->offloads || loop->children_away) return distance;
    if (!coax__has_outside_hope(loop, TASKS_GLANCED_AT)) return 0;
    return distance / SPEED_WITH_IO < GRACE_MAX_NS ? distance / SPEED_WITH_IO + 1 : GRACE_MAX_NS;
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
    int64_t wait = due > now ? real_wait_before(loop, due - now) : 0;
    int64_t began = coax__real_now();
    for (int64_t left = wait; left > 0; left = wait - (coax__real_now() - began)) {
        coax__sleep(loop, coax_now() + left);
        if (loop->ready.head || coax__has_messages(loop)) return true;
        if (coax__next_expiry(&loop->timers) != due) return true;
    }
    coax__move_clock_to(due);
    return true;
}
