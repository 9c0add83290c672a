/* coax_await in its three forms, with wakes that come early, twice, late or during cancellation. */
#include "scenario.h"

struct operation {
    coax_waker waker;
    int cancel_requests, cause;
};

static int start_pending(void *data, coax_waker waker) {
    ((struct operation *)data)->waker = waker;
    return COAX_PENDING;
}

static int start_done(void *data, coax_waker waker) {
    start_pending(data, waker);
    return 7;
}

static int start_and_wake(void *data, coax_waker waker) {
    CHECK(coax_wake(waker, 8));
    return data ? COAX_PENDING : 9;
}

static int start_and_cancel(void *scope, coax_waker waker) {
    (void)waker;
    coax_cancel(scope);
    return COAX_PENDING;
}

static void take_note_of_request(void *data, coax_waker waker, int error) {
    struct operation *operation = data;
    (void)waker;
    operation->cancel_requests++;
    operation->cause = error;
}

static void stop_at_once(void *data, coax_waker waker, int error) {
    (void)data;
    coax_wake(waker, error);
}

static co_async int wait_for(struct operation *operation, const char *name) {
    return noted(name, co_await coax_await(start_pending, take_note_of_request, operation));
}

static co_async void done_without_suspending(void) {
    struct operation operation;
    co_scope {
        coax_start(co_this_scope, co_task(noted_later("other", 0)));
        CHECK_EQ(7, co_await coax_await(start_done, NULL, &operation));
        CHECK(!coax_wake(operation.waker, 1));
        CHECK_EQ(8, co_await coax_await(start_and_wake, NULL, &operation));
        CHECK_EQ(8, co_await coax_await(start_and_wake, NULL, NULL)); /* the first wake counts */
        note("me,");
    }
    CHECK_EVENTS("me,other");
}

static co_async void only_the_first_wake_counts(void) {
    struct operation first = {0};
    struct operation second = {0};
    int results[2] = {0};
    co_scope {
        results[0] = co_spawn wait_for(&first, "1");
        CHECK(coax_wake(first.waker, 5) && !coax_wake(first.waker, 6));
        note("not inline,");
        co_await coax_reschedule();
        note(",");
        results[1] = co_spawn wait_for(&second, "2"); /* it reuses the first one's slot */
        CHECK(!coax_wake(first.waker, 7) && !coax_wake((coax_waker){0}, 7));
        co_await coax_reschedule();
        note("still waiting,");
        coax_wake(second.waker, -EIO);
    }
    CHECK(results[0] == 5 && results[1] == -EIO);
    CHECK_EVENTS("not inline,1,still waiting,2");
}

static co_async void cancellation_is_a_request(void) {
    struct operation slow = {0};
    struct operation woken = {0};
    int results[2] = {0};
    co_scope {
        results[0] = co_spawn wait_for(&slow, "slow");
        results[1] = co_spawn wait_for(&woken, "woken,");
        coax_wake(woken.waker, 2);
        coax_cancel(co_this_scope);
        coax_cancel(co_this_scope);
        co_await coax_reschedule();
        note("later,");
        coax_wake(slow.waker, 1); /* it finished after all */
        CHECK_EQ(-ECANCELED, co_await coax_await(start_done, NULL, NULL)); /* never started */
    }
    CHECK(results[0] == 1 && slow.cancel_requests == 1 && slow.cause == -ECANCELED);
    CHECK(results[1] == 2 && woken.cancel_requests == 0);
    CHECK_EVENTS("woken,later,slow");
    co_scope {
        CHECK_EQ(-ECANCELED, co_await coax_await(start_and_cancel, stop_at_once, co_this_scope));
    }
}

static co_async void handing_over(void) {
    struct operation operation = {0};
    co_scope {
        co_spawn wait_for(&operation, "next,");
        co_spawn noted_later("queued", 0);
        CHECK(coax_hand_over(operation.waker, 0) && !coax_hand_over(operation.waker, 0));
    }
    CHECK_EVENTS("next,queued");
}

static co_async int wait_in(coax_waitlist *list, const char *name) {
    return noted(name, co_await coax_wait(list, (void *)name));
}

static co_async void wait_lists(void) {
    coax_waitlist list = {0};
    int results[3] = {0};
    CHECK(!coax_has_waiters(&list) && !coax_first_waiter(&list) && !coax_wake_one(&list, 1));
    co_scope {
        coax_scope *outer = co_this_scope;
        co_scope {
            results[0] = co_spawn wait_in(&list, "a");
            coax_start(outer, co_task(results[1] = wait_in(&list, "b")));
            coax_start(outer, co_task(results[2] = wait_in(&list, "c")));
            co_await coax_reschedule();
            coax_cancel(co_this_scope);
            CHECK_TEXT("b", coax_first_waiter(&list));
            CHECK(coax_wake_one(&list, 1));
        }
        coax_wake_all(&list, 2);
        coax_cancel(outer);
    }
    CHECK(results[0] == -ECANCELED && results[1] == 1 && results[2] == 2);
    CHECK_EVENTS("abc");
}

co_async int main(void) {
    co_await done_without_suspending();
    co_await only_the_first_wake_counts();
    co_await cancellation_is_a_request();
    co_await handing_over();
    co_await wait_lists();
}
