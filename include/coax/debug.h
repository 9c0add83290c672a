/* Seeing what a running program does. docs/debugging.md shows each of these at work. */
#ifndef COAX_DEBUG_H
#define COAX_DEBUG_H

#include <coax/keywords.h>

/* Gives the calling task a name for task trees, the watchdog and timelines, or a new one. No other
 * task runs meanwhile, and cancellation makes no difference.
 * Ownership: the first 247 bytes are copied. */
co_async void coax_name_task(const char *name);

/* Prints the tree of all tasks on all threads to standard error. A thread that is stuck in a task
 * holds the call up for 0.2 s, and is then interrupted with SIGURG.
 * Threads: any, in a task or not. */
void coax_print_tasks(void);

/* Has the signal print that tree, unless the program handles it. co_async main does so for SIGQUIT.
 * Returns: 0; -EBUSY if the signal has another handler; -EINVAL. */
int coax_print_tasks_on(int signal);

/* Reports on standard error each time that a task, on any thread, keeps its loop for longer than
 * this. 0 turns it off. It takes a thread, and interrupts the culprit's with SIGURG.
 * Returns: 0; -EINVAL if negative; why the thread could not start. */
int coax_set_watchdog(int64_t ns);

typedef struct coax_counters {
    size_t tasks;        /* that have started, have suspended at least once, and have not ended */
    size_t queue_length; /* of tasks that are ready to run */
    size_t pool_bytes;   /* that the pool holds, in use or not; 0 where it is off */
    int64_t lag_ns;      /* the longest time for which the loop could not look at timers and I/O,
                            since this was last read */
} coax_counters;

/* Returns: those of the calling thread's loop. It takes a step for each scope and ready task. */
coax_counters coax_read_counters(void);

/* Starts the histogram of the blocks that tasks take for their frames, locals and scopes, on all
 * threads. From then on pools keep their memory. COAX_FRAMES=1 does this and prints it at exit. */
void coax_count_frames(void);

typedef struct coax_frame_bucket {
    size_t size; /* of its blocks; SIZE_MAX for those too large for the pool */
    size_t hits; /* served from a free list */
    size_t misses;
} coax_frame_bucket;

enum { COAX_FRAME_BUCKETS = COAX__SIZE_CLASSES + 1 };

/* Gives the histogram, smallest size first, or prints it to standard error.
 * Threads: any. */
void coax_read_frame_sizes(coax_frame_bucket buckets[COAX_FRAME_BUCKETS]);
void coax_print_frame_sizes(void);

#endif
