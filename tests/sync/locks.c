/* Mutexes and semaphores admit no more than they should, in order of arrival. */
#include "sync/support.h"

enum { TASKS = 20 };

static int inside, most_inside, admitted;

static co_async void stay_inside(int place) {
    CHECK_EQ(admitted++, place);
    if (++inside > most_inside) most_inside = inside;
    co_await settle();
    inside--;
}

static co_async int with_mutex(coax_mutex *mutex, int place) {
    co_try co_await coax_mutex_lock(mutex);
    co_defer coax_mutex_unlock(mutex);
    co_await stay_inside(place);
    return 0;
}

static co_async int with_permit(coax_semaphore *semaphore, int place) {
    co_try co_await coax_semaphore_acquire(semaphore);
    co_defer coax_semaphore_release(semaphore);
    co_await stay_inside(place);
    return 0;
}

static co_async void mutex_admits_one(void) {
    coax_mutex mutex = {0};
    CHECK(coax_mutex_try_lock(&mutex));
    co_scope {
        for (int i = 0; i < TASKS; i++) co_spawn with_mutex(&mutex, i);
        coax_mutex_unlock(&mutex);
        CHECK(!coax_mutex_try_lock(&mutex)); /* it went to the first waiter */
    }
    CHECK_EQ(TASKS, admitted);
    CHECK_EQ(1, most_inside);
    co_timeout (0) { CHECK_EQ(-ETIMEDOUT, co_await coax_mutex_lock(&mutex)); }
    CHECK(!mutex.is_locked);
}

static co_async void semaphore_admits_its_permits(void) {
    coax_semaphore semaphore = {.permits = 3};
    admitted = 0;
    co_scope {
        for (int i = 0; i < TASKS; i++) co_spawn with_permit(&semaphore, i);
        CHECK(!coax_semaphore_try_acquire(&semaphore));
    }
    CHECK_EQ(TASKS, admitted);
    CHECK_EQ(3, most_inside);
    co_timeout (0) { CHECK_EQ(-ETIMEDOUT, co_await coax_semaphore_acquire(&semaphore)); }
    CHECK_EQ(3, semaphore.permits);
}

co_async int main(void) {
    co_await mutex_admits_one();
    co_await semaphore_admits_its_permits();
    return 0;
}
