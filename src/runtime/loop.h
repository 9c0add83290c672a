/* A thread's loop: its context, run queue, timers and, once it does I/O, its driver. */
#ifndef COAX_RUNTIME_LOOP_H
#define COAX_RUNTIME_LOOP_H

#include "platform/platform.h"
#include "runtime/pool.h"
#include "runtime/spin.h"
#include "runtime/timers.h"

#include <coax/abi.h>

#define COAX__CONTAINER(pointer, type, member)                                                     \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* How the I/O layer plugs into the scheduler. It is called between tasks. */
struct coax__driver {
    /* Hands the kernel what tasks have queued, and makes ready the tasks whose I/O is. Sleeps until
     * there is one, the doorbell rings or `deadline` comes: 0 means no sleep, COAX_NEVER no limit.
     * It may return early. Called when the run queue is empty, about every millisecond while it is
     * not, and once when coax_run ends. */
    void (*wait)(struct coax__driver *driver, int64_t deadline);

    /* The thread is ending. */
    void (*close)(struct coax__driver *driver);
};

/* Another event loop, which sleeps in this one's place and runs it a turn at a time. */
struct coax__host {
    void (*ask_for_turn)(struct coax__host *host);
    bool is_parked; /* between turns, and none has been asked for */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the context has whole cache lines */
struct coax__loop {
    coax__context cx;
    coax__queue ready;
    int steps_per_look; /* at the clock */
    int64_t looked_at, polled_at;
    struct coax__host *host; /* NULL, or the loop that drives this one: it may wake any task */

    /* Tasks that only bounced. They go on, in order, before anything else happens. */
    coax__link *bounced, **bounce_tail;
    bool bouncing; /* the suspension under way is a bounce */

    struct coax__driver *driver;           /* NULL until the I/O layer sets it */
    struct coax__driver *inherited_driver; /* by a fork; kept so that it is not taken for a leak */
    struct coax__doorbell doorbell;
    struct coax__driver *idler; /* NULL, or what waits in place of coax__wait_for_message */
    size_t children_away;       /* stolen, and not ended */
    bool has_doorbell;
    bool expects_message; /* one has come since the loop last slept */
    struct coax__spinner spinner;
    struct coax__wake_slot *free_wake_slots;
    size_t hand_stepped; /* tasks that coax_resume has started and that have not been discarded */

    coax_scope between_tasks;    /* never cancelled, and has no children */
    coax_scope detached;         /* a root that no coax_run waits for; set up at its first child */
    const int *offloaded_status; /* atomic; on a pool thread, that of the block which it runs */
    const coax__strand *offloaded_task; /* and whose block that is */
    /* NULL, or what coax_run uses inside that block */
    void (*run_offloaded)(struct coax__loop *loop, coax_scope *root);
    coax_task *captured;

    /* With the run queues, these lead to every task. */
    coax__link roots;     /* scopes without a parent, by in_parent */
    coax__link unheeding; /* foreign waits that go on after their cancellation, by in_scope */
    bool has_roots;       /* atomic */

    size_t offloads; /* tasks that are in a co_offload block */
    int64_t lag;     /* the longest time between two looks, since the program last asked */
    struct coax__pool pool;
    struct coax__wheel timers;
};

struct coax__loop *coax__create_loop(void);

extern void (*coax__on_new_loop)(void); /* atomic; NULL, or called on the loop's thread */

/* This thread's loop, made at the first call. */
static inline struct coax__loop *coax__this_loop(void) {
    struct coax__loop *loop = coax__thread_loop;
    return loop ? loop : coax__create_loop();
}

static inline struct coax__loop *coax__loop_of(coax__context *cx) {
    return (struct coax__loop *)cx;
}

/* For whatever plain code can call that gives the loop work, which a host would sleep through. */
static inline void coax__nudge_host(const struct coax__loop *loop) {
    struct coax__host *host = COAX__HAS_IO ? loop->host : NULL;
    if (!COAX__UNLIKELY(host) || !host->is_parked) return;
    host->is_parked = false;
    host->ask_for_turn(host);
}

/* Opens loop->doorbell unless it is open. Returns 0 or an error. */
int coax__open_doorbell(struct coax__loop *loop);

#endif
