/* Two tasks wait. In one tick, one release comes and the first is cancelled: the second must
 * proceed, whichever happened first. */
#include "sync/support.h"

static coax_mutex mutex;
static coax_semaphore semaphore;
static coax_condition condition;

static co_async int use_mutex(void) {
    co_try co_await coax_mutex_lock(&mutex);
    co_defer coax_mutex_unlock(&mutex);
    return co_await coax_reschedule();
}

static co_async int use_permit(void) {
    co_try co_await coax_semaphore_acquire(&semaphore);
    co_defer coax_semaphore_release(&semaphore);
    return co_await coax_reschedule();
}

static co_async int use_signal(void) { return co_await coax_condition_wait(&condition, NULL); }

static void unlock(void) { coax_mutex_unlock(&mutex); }
static void release(void) { coax_semaphore_release(&semaphore); }
static void notify(void) { coax_condition_signal(&condition); }

static co_async void second_proceeds(co_async int (*use)(void), void (*wake)(void),
                                     bool cancels_first) {
    struct victim victim;
    int first = UNSET;
    int second = UNSET;
    co_scope {
        co_spawn run_victim(&victim, co_task(first = use()));
        second = co_spawn use();
        co_await settle();
        CHECK_EQ(UNSET, first);
        if (cancels_first) coax_cancel(victim.scope);
        wake();
        coax_cancel(victim.scope);
        co_await settle();
        CHECK_EQ(-ECANCELED, first);
        CHECK_EQ(0, second);
    }
}

co_async int main(void) {
    for (int cancels_first = 0; cancels_first < 2; cancels_first++) {
        CHECK(coax_mutex_try_lock(&mutex));
        co_await second_proceeds(use_mutex, unlock, cancels_first);
        CHECK(!mutex.is_locked);

        co_await second_proceeds(use_permit, release, cancels_first);
        CHECK(coax_semaphore_try_acquire(&semaphore));
        CHECK_EQ(0, semaphore.permits);

        co_await second_proceeds(use_signal, notify, cancels_first);
    }
    return 0;
}
