/* What the runtime tells the program's operator. */
#include "runtime/report.h"

#include "runtime/frames.h"
#include "runtime/loop.h"
#include "runtime/task.h"

#include <coax/clock.h>
#include <coax/error.h>

enum {
    LINES_PER_SECOND_MAX = 10,
    STRIKES_PER_TASK_MAX = 1000,
    STRIKE_LEVELS_MAX = 16,
    TRACE_LINES_MAX = 32,
};

static coax_error_hook *own_hook;

void coax_set_error_hook(coax_error_hook *hook) { own_hook = hook; }

static void log_unhandled(int error, const char *file, int line) {
    if (!COAX__HAS_DIAGNOSTICS) {
        coax__log("coax: %s:%d: task failed: error %d", file, line, -error);
        return;
    }
    static int64_t second_began;
    static unsigned long logged, dropped;
    int64_t now = coax_now();
    coax__lock_shared();
    if (now - second_began >= COAX_SECOND) {
        second_began = now;
        logged = 0;
    }
    if (logged++ >= LINES_PER_SECOND_MAX) {
        dropped++;
    } else if (dropped) {
        coax__log("coax: %s:%d: task failed: %s (and %lu failures were not logged)", file, line,
                  coax_strerror(error), dropped);
        dropped = 0;
    } else {
        coax__log("coax: %s:%d: task failed: %s", file, line, coax_strerror(error));
    }
    coax__unlock_shared();
}

void coax__report_unhandled(const coax_scope *scope, const coax__site *site, int error) {
    if (error == -ECANCELED || error == scope->status) return;
    (own_hook ? own_hook : log_unhandled)(error, site->function->file, (int)site->line);
}

void coax__blame(coax_task *task, int error) {
    coax__report_unhandled(coax__thread_loop->cx.scope, coax__site_of((const char *)task->frame),
                           error);
    coax__free_task(task);
}

/* The innermost place in the task that is not in coax itself. */
static const coax__site *users_site(const char *frame) {
    static const char prefix[] = "coax_";
    const coax__site *site = coax__site_of(frame);
    while (!coax__is_ending(site) &&
           __builtin_strncmp(site->function->name, prefix, sizeof prefix - 1) == 0)
        site = coax__site_of(frame += site->frame_size);
    return site;
}

static bool inherits_cancellation(const coax_scope *scope) {
    return scope->kind != COAX__SHIELD_SCOPE && scope->parent && scope->parent->status;
}

/* Strikes count some way up towards where the cancellation began, since the task may keep entering
 * new scopes. They are forgiven there whenever a child ends. */
void coax__note_ignored_cancellation(const coax__strand *strand) {
    coax_scope *origin = strand->scope;
    size_t tasks = 1 + origin->children;
    for (int level = 0; level < STRIKE_LEVELS_MAX && inherits_cancellation(origin); level++) {
        origin = origin->parent;
        tasks += origin->children;
    }
    if (origin->reported || ++origin->strikes / STRIKES_PER_TASK_MAX < tasks) return;
    origin->reported = true;
    const coax__site *site = users_site(strand->frame);
    coax__log(
        "coax: %s:%u: '%s' keeps running although it was cancelled; check the result of its awaits",
        site->function->file, (unsigned)site->line, site->function->name);
}

static void log_frames(const char *frame, const char *end) {
    for (int line = 0; line < TRACE_LINES_MAX && frame != end; line++) {
        const coax__site *site = coax__site_of(frame);
        coax__log("  %s %s (%s:%u)", coax__is_ending(site) ? "started by" : "in",
                  site->function->name, site->function->file, (unsigned)site->line);
        if (coax__is_ending(site)) return;
        frame += site->frame_size;
    }
}

void coax__log_trace(void) {
    const struct coax__loop *loop = coax__thread_loop;
    if (!loop || !loop->cx.scope) return;
    const coax__context *cx = &loop->cx;
    if (cx->cursor && cx->cursor != cx->scratch) {
        coax__log("the task is suspending");
        log_frames(cx->scratch, cx->cursor);
    }
    if (cx->strand && cx->strand->frame) {
        coax__log("the task was last resumed");
        log_frames(cx->strand->frame, NULL);
    }
}
