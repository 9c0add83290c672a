/* A condition wait ends with its mutex locked, however it ends. */
#include "sync/support.h"

static coax_mutex mutex;
static coax_condition changed;
static int stock, taken;

static co_async int take(void) {
    co_try co_await coax_mutex_lock(&mutex);
    co_defer {
        CHECK(mutex.is_locked);
        coax_mutex_unlock(&mutex);
    }
    while (!stock) co_try co_await coax_condition_wait(&changed, &mutex);
    stock--;
    taken++;
    return 0;
}

static co_async void signal_wakes_one_and_broadcast_all(void) {
    coax_condition_signal(&changed); /* not remembered */
    co_scope {
        for (int i = 0; i < 4; i++) co_spawn take();
        stock = 4;
        coax_condition_signal(&changed);
        co_await settle();
        CHECK_EQ(1, taken);
        coax_condition_broadcast(&changed);
    }
    CHECK_EQ(4, taken);
}

static co_async void cancelled_wait_retakes_the_mutex(void) {
    struct victim victim;
    int result = UNSET;
    co_scope {
        co_spawn run_victim(&victim, co_task(result = take()));
        CHECK(coax_mutex_try_lock(&mutex));
        coax_cancel(victim.scope);
        co_await settle();
        CHECK_EQ(UNSET, result);
        coax_mutex_unlock(&mutex);
    }
    CHECK_EQ(-ECANCELED, result);
    CHECK(!mutex.is_locked);
}

static co_async void signal_survives_cancellation_while_retaking(void) {
    struct victim victim;
    int first, second;
    co_scope {
        co_spawn run_victim(&victim, co_task(first = take()));
        second = co_spawn take();
        CHECK(coax_mutex_try_lock(&mutex));
        stock = 1;
        coax_condition_signal(&changed);
        co_await settle();
        coax_cancel(victim.scope);
        coax_mutex_unlock(&mutex);
        co_await settle();
        CHECK_EQ(0, stock);
    }
    CHECK_EQ(-ECANCELED, first);
    CHECK_EQ(0, second);
}

static co_async void refuses_without_effect(void) {
    CHECK_EQ(-EPERM, co_await coax_condition_wait(&changed, &mutex));
    CHECK(coax_mutex_try_lock(&mutex));
    co_timeout (0) { CHECK_EQ(-ETIMEDOUT, co_await coax_condition_wait(&changed, &mutex)); }
    CHECK(mutex.is_locked);
}

co_async int main(void) {
    co_await signal_wakes_one_and_broadcast_all();
    co_await cancelled_wait_retakes_the_mutex();
    co_await signal_survives_cancellation_while_retaking();
    co_await refuses_without_effect();
    return 0;
}
