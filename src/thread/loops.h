/* Inside a group of loops. Each has a mailbox, from which one task on that loop starts the posts.
 *
 * 1. A mailbox's lock guards its queue, its taker and `closed`. It is what carries a poster's
 *    writes to the task.
 * 2. A poster touches nothing of the group after it has unlocked, since its task may end the wait
 *    of somebody who then frees the group. */
#ifndef COAX_THREAD_LOOPS_H
#define COAX_THREAD_LOOPS_H

#include "thread/remote_cancel.h"

#include <coax.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

struct coax__mailbox {
    _Alignas(64) pthread_mutex_t lock;
    struct coax__post *first, **last;
    coax_waker taker; /* zeroed unless it waits */
    bool closed;
    struct coax__remote_cancel cancel;
    struct coax__loop *_Atomic host; /* only compared with the reader's own, so relaxed */

    /* The loop's own account of what came by coax_post. */
    size_t started, running;
    coax_waitlist until_idle;

    pthread_t thread;
};

struct coax_loops {
    int count, thread_count;
    unsigned forks; /* that the process had been through when the group was made */
    atomic_int threads_running;
    coax_waker stopper;
    struct coax__mailbox mailboxes[];
};

/* A group without threads, for a caller that finds a loop for each mailbox itself. */
coax_loops *coax__new_loops(int count);
void coax__free_loops(coax_loops *loops);

/* Whether this is the child of a fork, where the group's threads do not exist. */
bool coax__is_orphaned(const coax_loops *loops);

/* Makes the calling thread's loop the group's loop of that number. */
void coax__host_mailbox(coax_loops *loops, int index);

/* Runs the tasks posted to a loop, as children, until its mailbox is closed or the caller is
 * cancelled, which closes it. Returns when they have all ended. */
co_async void coax__take_posts(coax_loops *loops, int index);

/* Refuses further posts and cancels the earlier ones, from any thread. */
void coax__close_mailbox(coax_loops *loops, int index);

#endif
