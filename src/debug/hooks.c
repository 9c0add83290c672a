/* What the core's hooks do, and the list of loops. */
#define _GNU_SOURCE
#include "runtime/hooks.h"
#include "debug/watched.h"
#include "platform/clock.h"
#include "runtime/scheduler.h"

#include <coax/clock.h>
#include <coax/debug.h>
#include <coax/testing.h>

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

bool coax__is_observing;
_Thread_local struct coax__watched coax__this_thread;
struct coax__watched *_Atomic coax__watched_loops;
static atomic_int readers;

struct coax__watched *coax__begin_reading_loops(void) {
    readers++;
    return coax__watched_loops;
}

void coax__end_reading_loops(void) { readers--; }

int coax__thread_of(const struct coax__loop *loop) {
    int thread = 0;
    for (const struct coax__watched *each = coax__begin_reading_loops(); each; each = each->next)
        if (each->loop == loop) thread = each->thread;
    coax__end_reading_loops();
    return thread;
}

/* The loops of the threads that a fork left behind, kept so that they are not taken for leaks. */
static struct orphan {
    struct orphan *next;
    struct coax__loop *loop;
} *volatile orphans;

static void keep_only_this_thread(void) {
    struct coax__watched *self = &coax__this_thread;
    for (const struct coax__watched *other = coax__watched_loops; other; other = other->next) {
        struct orphan *orphan = other == self ? NULL : malloc(sizeof *orphan);
        if (!orphan) continue;
        *orphan = (struct orphan){orphans, other->loop};
        orphans = orphan;
    }
    self->next = NULL;
    self->thread = gettid();
    self->timer = 0;
    self->is_asked = false;
    coax__watched_loops = self->loop ? self : NULL;
    readers = 0;
}

/* The last output is waited for in real time. */
static void leave_virtual_time(void) { coax_use_virtual_clock(false); }

static void start_up(void) {
    pthread_atfork(NULL, NULL, keep_only_this_thread);
    atexit(leave_virtual_time);
    const char *path = secure_getenv("COAX_TRACE");
    if (path && *path) coax__open_timeline(path);
    const char *frames = getenv("COAX_FRAMES");
    if (!frames || !*frames || *frames == '0') return;
    coax_count_frames();
    atexit(coax_print_frame_sizes);
}

void coax__on_loop_start(struct coax__loop *loop) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_up);
    coax__update_counting(&loop->cx);
    struct coax__watched *self = &coax__this_thread;
    *self = (struct coax__watched){.loop = loop, .thread = gettid()};
    coax__lock_shared();
    struct coax__watched *_Atomic *end = &coax__watched_loops;
    while (*end) end = &(*end)->next;
    *end = self;
    coax__unlock_shared();
}

void coax__on_loop_end(struct coax__loop *loop) {
    struct coax__watched *self = &coax__this_thread;
    if (!self->loop) return;
    leave_virtual_time();
    coax__stop_counting(&loop->cx);
    coax__lock_shared();
    struct coax__watched *_Atomic *place = &coax__watched_loops;
    while (*place != self) place = &(*place)->next;
    *place = self->next;
    coax__unlock_shared();
    while (readers) sched_yield(); /* rule 1 */
    coax__end_surveys();
    self->loop = NULL;
}

void coax__on_main(void) { coax_print_tasks_on(SIGQUIT); }

static void note_rest(const struct coax__loop *loop) {
    struct coax__watched *self = &coax__this_thread;
    atomic_store_explicit(&self->rests, self->rests + 1, memory_order_relaxed);
    atomic_store_explicit(&self->has_offloads, loop->offloads, memory_order_release);
}

void coax__on_pause(void) {
    if (coax__this_thread.loop) note_rest(coax__this_thread.loop);
    coax__this_thread.step_began = 0;
    coax__flush_timeline();
}

void coax__on_idle(struct coax__loop *loop, int64_t deadline) {
    coax__note_lag(loop, coax_now() - loop->looked_at);
    note_rest(loop);
    if (coax__is_observed()) {
        coax__on_pause();
        if (coax__skip_time(loop)) return;
    }
    if (deadline == COAX_NEVER) coax__sleep_unless_deadlocked(loop);
    else coax__sleep(loop, deadline);
}

void coax__observe_step(struct coax__loop *loop, coax__strand *strand,
                        void (*step)(struct coax__loop *loop, coax__strand *strand)) {
    static _Thread_local int depth; /* a task may step others by hand */
    struct coax__watched *self = &coax__this_thread;
    coax__update_counting(&loop->cx);
    coax__tick_virtual_clock();
    bool is_traced = coax__is_tracing;
    struct coax__slice slice;
    if (is_traced) coax__begin_slice(&slice, strand);
    if (!depth++ && coax__watchdog_limit) coax__watch_step();
    step(loop, strand);
    if (!--depth) self->step_began = 0;
    if (is_traced) coax__end_slice(&slice);
}
