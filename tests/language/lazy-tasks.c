/* co_task captures the arguments and runs nothing. */
#include "scenario.h"

struct large {
    char text[500];
};

static co_async struct large relabel(struct large large, char first) {
    co_await pause_once();
    large.text[0] = first;
    return large;
}

static co_async int runs_inside(void) {
    int result = 0;
    CHECK_EQ(-EDEADLK, coax_run(co_task(noted_later("x", 0))));
    CHECK_EQ(0, co_await coax_join(co_task(result = noted_later("joined", -EIO))));
    return result;
}

static co_async void others_wait_for_a_join(void) {
    co_scope {
        coax_start(co_this_scope, co_task(noted_later("other", 0)));
        really_suspends = false;
        co_await coax_join(co_task(noted_later("first,", 0)));
        note("then,");
    }
    really_suspends = true;
}

static co_async int tidy(void) {
    co_defer note("tidied");
    for (;;) co_try co_await coax_reschedule();
}

static co_async int slow_to_stop(void) {
    co_defer co_await coax_sleep(COAX_MILLISECOND);
    return co_await coax_sleep(COAX_NEVER);
}

static bool may_stop;

static co_async void stubborn(void) {
    while (!may_stop) co_await coax_sleep(COAX_NEVER);
}

static void run_from_plain_code(void) {
    int argument = 1;
    long result = 0;
    coax_task *task = co_task(result = noted_later("ran", argument++));
    CHECK(argument == 2 && !coax_done(task));
    CHECK_EVENTS("");
    CHECK_EQ(0, coax_run(task));
    CHECK_EQ(1, result);
    CHECK_EVENTS("ran");

    struct large large = {"large"};
    coax_run(co_task(large = relabel(large, 'b')));
    CHECK_TEXT("barge", large.text);
    coax_run(co_task(result = runs_inside()));
    CHECK_EQ(-EIO, result);
    CHECK_EVENTS("joined");
    coax_run(co_task(others_wait_for_a_join()));
    CHECK_EVENTS("first,then,other");
    CHECK_EQ(0, coax_run(co_task(coax_sleep(COAX_MILLISECOND))));
}

static void stepped_by_hand(void) {
    int result = 0;
    coax_task *task = co_task(result = later(5));
    CHECK(!coax_resume(task) && result == 0);
    CHECK(coax_resume(task) && coax_done(task) && result == 5);
    CHECK_EQ(0, coax_discard(task));

    CHECK_EQ(0, coax_discard(co_task(tidy())));
    CHECK_EVENTS("");
    task = co_task(tidy());
    CHECK(!coax_resume(task) && !coax_resume(task));
    CHECK_EQ(0, coax_discard(task));
    CHECK_EVENTS("tidied");

    task = co_task(stubborn());
    coax_resume(task);
    CHECK_EQ(-EBUSY, coax_discard(task));
    may_stop = true;
    CHECK_EQ(0, coax_discard(task));

    task = co_task(slow_to_stop());
    coax_resume(task);
    CHECK_EQ(-EBUSY, coax_discard(task));
    while (!coax_resume(task)) continue;
    CHECK_EQ(0, coax_discard(task));
}

static co_async void no_loop_runs_a_stepped_task(void) {
    coax_task *task = co_task(noted_later("stepped", 0));
    coax_resume(task);
    co_await coax_sleep(COAX_MILLISECOND);
    CHECK_EVENTS("");
    CHECK(coax_resume(task));
    coax_discard(task);
    CHECK_EVENTS("stepped");
}

int main(void) {
    run_from_plain_code();
    stepped_by_hand();
    coax_run(co_task(no_loop_runs_a_stepped_task()));
}
