/* Mutexes, semaphores and conditions. A mutex or a permit goes straight to the first waiter, never
 * by way of being free, so nobody overtakes and a woken task has nothing left to fail at. */
#include "sync/owner.h"

#include <coax/scope.h>
#include <coax/sync.h>

#include <errno.h>
#include <stdbool.h>

static void check_mutex(coax_mutex *mutex) { coax__check_owner(&mutex->owner, "a mutex"); }

static void check_semaphore(coax_semaphore *semaphore) {
    coax__check_owner(&semaphore->owner, "a semaphore");
}

static void check_condition(coax_condition *condition) {
    coax__check_owner(&condition->owner, "a condition");
}

bool coax_mutex_try_lock(coax_mutex *mutex) {
    check_mutex(mutex);
    if (mutex->is_locked) return false;
    mutex->is_locked = true;
    return true;
}

co_async int coax_mutex_lock(coax_mutex *mutex) {
    co_try co_await coax_checkpoint();
    if (coax_mutex_try_lock(mutex)) return 0;
    return co_await coax_wait(&mutex->waiters, COAX__FOR_MUTEX);
}

void coax_mutex_unlock(coax_mutex *mutex) {
    check_mutex(mutex);
    if (coax_has_waiters(&mutex->waiters)) coax_wake_one(&mutex->waiters, 0);
    else mutex->is_locked = false;
}

bool coax_semaphore_try_acquire(coax_semaphore *semaphore) {
    check_semaphore(semaphore);
    if (!semaphore->permits) return false;
    semaphore->permits--;
    return true;
}

co_async int coax_semaphore_acquire(coax_semaphore *semaphore) {
    co_try co_await coax_checkpoint();
    if (coax_semaphore_try_acquire(semaphore)) return 0;
    return co_await coax_wait(&semaphore->waiters, COAX__FOR_SEMAPHORE);
}

void coax_semaphore_release(coax_semaphore *semaphore) {
    check_semaphore(semaphore);
    if (coax_has_waiters(&semaphore->waiters)) coax_wake_one(&semaphore->waiters, 0);
    else semaphore->permits++;
}

enum { BROADCAST, SIGNALLED };

void coax_condition_signal(coax_condition *condition) {
    check_condition(condition);
    coax_wake_one(&condition->waiters, SIGNALLED);
}

void coax_condition_broadcast(coax_condition *condition) {
    check_condition(condition);
    coax_wake_all(&condition->waiters, BROADCAST);
}

co_async int coax_condition_wait(coax_condition *condition, coax_mutex *mutex) {
    check_condition(condition);
    if (mutex) check_mutex(mutex);
    if (mutex && !mutex->is_locked) return -EPERM;
    if (coax__cx->scope->status) return co_await coax_checkpoint();
    if (mutex) coax_mutex_unlock(mutex);
    int outcome = co_await coax_wait(&condition->waiters, NULL);
    if (mutex && !coax_mutex_try_lock(mutex)) {
        co_shield { co_await coax_wait(&mutex->waiters, NULL); }
    }

    /* A cancelled caller is unlikely to act on the change that it was told of. */
    int error = coax_cancelled();
    if (error && outcome == SIGNALLED) coax_condition_signal(condition);
    return error;
}
