/* The list of all threads that have a loop or are coax's own, and what the tools share of each.
 *
 * 1. The list changes under the shared lock. Readers take none, so that handlers can be among them:
 *    they count themselves in, and a thread that leaves the list waits until none is left. */
#ifndef COAX_DEBUG_WATCHED_H
#define COAX_DEBUG_WATCHED_H

#include "runtime/inbox.h"

#include <stdatomic.h>

struct coax__watched {
    struct coax__watched *_Atomic next;
    struct coax__loop *loop;
    int thread; /* the kernel's number */

    /* For the tree */
    struct coax__message request;
    atomic_bool is_asked, request_is_under_way;
    atomic_int timer; /* the kernel's, plus 1; 0 if there is none yet */

    /* For deadlocks. Nonzero while none of its tasks can go on without another thread's help, and
     * different for each such time. */
    _Atomic uint64_t standstill;

    /* For virtual clocks. Written before the loop sets `asleep`, which publishes them. */
    _Atomic uint64_t rests; /* times that it has run out of tasks */
    atomic_bool has_offloads;

    /* For the watchdog */
    _Atomic int64_t step_began, step_blamed; /* 0 between steps */
    atomic_bool is_overdue;
};

extern _Thread_local struct coax__watched coax__this_thread;
extern struct coax__watched *_Atomic coax__watched_loops;

/* Rule 1. The first returns the list. */
struct coax__watched *coax__begin_reading_loops(void);
void coax__end_reading_loops(void);

/* The kernel's number for the loop's thread, or 0. */
int coax__thread_of(const struct coax__loop *loop);

/* survey.c */

/* Installs the handler of the signal that has a stuck thread speak. Returns whether it is ours. */
bool coax__prepare_interrupts(void);
void coax__interrupt(const struct coax__watched *watched);
void coax__end_surveys(void);

/* deadlock.c: sleeps as the scheduler would, without a deadline. */
void coax__sleep_unless_deadlocked(struct coax__loop *loop);

/* watchdog.c */
extern _Atomic int64_t coax__watchdog_limit;
void coax__watch_step(void); /* as one begins, if there is a limit */

/* timeline.c */
struct coax__slice {
    int64_t began;
    const void *task;
    coax__site site;
    const char *function;
    char name[256];
};
extern atomic_bool coax__is_tracing;
void coax__open_timeline(const char *path);
void coax__begin_slice(struct coax__slice *slice, const coax__strand *task);
void coax__end_slice(const struct coax__slice *slice);
void coax__flush_timeline(void);
void coax__rescue_timeline(void); /* the same in a crash, which may hold its lock */

/* histogram.c: brings the thread's pool into line with whether frames are counted, or out of it. */
void coax__update_counting(coax__context *cx);
void coax__stop_counting(coax__context *cx);

/* testing.c: returns whether it has seen to the wait, as it does on the virtual clock. */
bool coax__skip_time(struct coax__loop *loop);

#endif
