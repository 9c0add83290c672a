/* Events, mutexes, semaphores and conditions. Each is ready for use when zeroed, needs no clean-up,
 * must not be moved once used, and serves the tasks that wait first come, first served. Unless it
 * says otherwise, it must outlive the calls on it.
 *
 * Threads: each object belongs to the first thread that uses it. Use by another aborts with a
 * message. */
#ifndef COAX_SYNC_H
#define COAX_SYNC_H

#include <coax/abi_owner.h>
#include <coax/await.h>
#include <coax/task.h>

/* A flag that tasks can wait for. */
typedef struct coax_event {
    coax_waitlist waiters;
    _Bool is_set; /* may be read */
    coax__owner owner;
} coax_event;

/* Waits until the event is set. A task that was woken succeeds even if the event is cleared or
 * freed before it runs.
 * Returns: 0; -ECANCELED or -ETIMEDOUT.
 * Cancel:  safe. */
#ifndef __cplusplus
static __inline__ co_async int coax_event_wait(coax_event *event) {
    if (COAX__UNLIKELY(event->owner != coax__cx)) coax__adopt(&event->owner, "an event");
    if (event->is_set) return co_await coax_checkpoint();
    return co_await coax_wait(&event->waiters, COAX__FOR_EVENT);
}
#endif

/* Wakes every task that waits, and lets later ones pass until the event is cleared. */
void coax_event_set(coax_event *event);
void coax_event_clear(coax_event *event);

/* Keeps other tasks out of something across awaits. It is not recursive. */
typedef struct coax_mutex {
    coax_waitlist waiters;
    _Bool is_locked; /* may be read */
    coax__owner owner;
} coax_mutex;

/* Returns: 0 with the mutex locked; -ECANCELED or -ETIMEDOUT without it.
 * Cancel:  safe. A task that was handed the mutex first gets 0. */
co_async int coax_mutex_lock(coax_mutex *mutex);

/* Returns: whether it locked the mutex, which it does only if that takes no wait. */
_Bool coax_mutex_try_lock(coax_mutex *mutex);

/* Hands the mutex to the task that has waited longest, or leaves it unlocked. */
void coax_mutex_unlock(coax_mutex *mutex);

/* A count of permits: coax_semaphore slots = {.permits = 8}. */
typedef struct coax_semaphore {
    coax_waitlist waiters;
    size_t permits; /* not taken; may be read, and set before the first use */
    coax__owner owner;
} coax_semaphore;

/* Returns: 0 with a permit; -ECANCELED or -ETIMEDOUT without one.
 * Cancel:  safe. A task that was handed a permit first gets 0. */
co_async int coax_semaphore_acquire(coax_semaphore *semaphore);

/* Returns: whether it took a permit, which it does only if that takes no wait. */
_Bool coax_semaphore_try_acquire(coax_semaphore *semaphore);

/* Hands a permit to the task that has waited longest, or adds it to the count. */
void coax_semaphore_release(coax_semaphore *semaphore);

/* Where tasks wait for a change in state that they share. */
typedef struct coax_condition {
    coax_waitlist waiters;
    coax__owner owner;
} coax_condition;

/* Unlocks the mutex, waits for a signal or broadcast, and locks it again. The mutex may be NULL if
 * no task awaits halfway through changing the state. Call it in a loop that tests the state, which
 * another task may change again first.
 * Returns: 0; -ECANCELED or -ETIMEDOUT; in each case with the mutex locked. -EPERM if it was not.
 * Cancel:  safe, but waits for the mutex. A cancelled task passes its signal on to the next. */
co_async int coax_condition_wait(coax_condition *condition, coax_mutex *mutex);

/* Wakes the task that has waited longest, or all of them. Neither is remembered if none waits. */
void coax_condition_signal(coax_condition *condition);
void coax_condition_broadcast(coax_condition *condition);

#endif
