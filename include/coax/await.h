/* Making anything awaitable: coax_await for events from outside the loop, and wait lists for tasks
 * that wait for each other. Waking only makes a task ready; it never runs inside the call. */
#ifndef COAX_AWAIT_H
#define COAX_AWAIT_H

#include <coax/keywords.h>

/* Names one coax_await. Copy it freely: only the first wake counts, and any other, however late,
 * does nothing. A zeroed waker names none. */
typedef struct coax_waker {
    struct coax__wake_slot *slot;
    uintptr_t generation;
} coax_waker;

#define COAX_PENDING (-__INT_MAX__ - 1)

/* Begins an operation. Returns its result if it is already done. Otherwise passes the waker to
 * whoever will finish it, and returns COAX_PENDING. */
typedef int coax_start_function(void *data, coax_waker waker);

/* Asks a pending operation to stop, at most once, on the task's thread. The task waits on until it
 * is woken: with `error` if the operation had no effect, or with its real result if it finished. */
typedef void coax_cancel_function(void *data, coax_waker waker, int error);

/* Calls start and waits for the result. With a NULL cancel, the wait cannot be cut short.
 * Other tasks may run before start is called, so they must allow for its not having been.
 * Returns:   the operation's result; in a cancelled scope its error, without calling start.
 * Ownership: data is borrowed until the call completes. */
co_async int coax_await(coax_start_function *start, coax_cancel_function *cancel, void *data);

/* Ends the wait with a result. It may come before start has returned.
 * Returns: whether this was the first wake.
 * Threads: any, and signal or interrupt handlers. */
_Bool coax_wake(coax_waker waker, int result);

/* Like coax_wake, but the woken task runs next, ahead of the run queue, once the calling task has
 * suspended. Tasks that only ever hand over to each other keep the rest waiting.
 * Threads: any, but no handlers. From another thread it is an ordinary wake. */
_Bool coax_hand_over(coax_waker waker, int result);

/* Tasks that wait for something, first come, first served. Starts zeroed, needs no clean-up, and
 * must not be moved once used.
 * Threads: one. */
typedef struct coax_waitlist {
    coax__link tasks;
} coax_waitlist;

/* Waits at the back of the list. `data` is what coax_first_waiter gives.
 * Returns: the result it is woken with; -ECANCELED or -ETIMEDOUT.
 * Cancel:  safe. The task leaves the list at the moment of cancellation, so no wake is spent on it,
 *          and a task that was woken first gets its result. */
co_async int coax_wait(coax_waitlist *list, void *data);

/* Not API: the data of waits that leave no frame, by which task trees tell them apart. */
#define COAX__FOR_EVENT ((void *)-0x5eed01)
#define COAX__FOR_MUTEX ((void *)-0x5eed02)
#define COAX__FOR_SEMAPHORE ((void *)-0x5eed03)

COAX__INLINE _Bool coax_has_waiters(const coax_waitlist *list) {
    return list->tasks.next && coax__has_entries(&list->tasks);
}

/* The data of the task that has waited longest, or NULL if none waits. */
COAX__INLINE void *coax_first_waiter(const coax_waitlist *list) {
    return coax_has_waiters(list) ? ((const coax__node *)(void *)list->tasks.next)->u.data : 0;
}

/* Wakes the task that has waited longest. Returns whether there was one. */
_Bool coax_wake_one(coax_waitlist *list, int result);

/* Wakes every task, in order. The list may be freed afterwards. */
void coax_wake_all(coax_waitlist *list, int result);

#endif
