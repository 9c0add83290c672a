/* Timeouts, races, shields and scopes that are handed around. */
#include "scenario.h"

static co_async int forever(void) { return co_await coax_sleep(COAX_NEVER); }

static co_async void else_runs_for_its_own_deadline(void) {
    co_timeout (COAX_MILLISECOND) {
        co_timeout (COAX_NEVER) {
            CHECK_EQ(-ETIMEDOUT, co_await forever());
        } else note("inner");
        CHECK_EQ(-ETIMEDOUT, co_await coax_sleep(1)); /* it stays cancelled */
        co_defer note("d,");
    } else {
        note(co_await later(coax_cancelled()) ? "?" : "outer");
    }
    CHECK_EVENTS("d,outer");
    co_timeout (co_await later(1) * 60 * COAX_SECOND) {
        co_await pause_once();
    } else note("x");
    co_timeout (0) {
        CHECK_EQ(-ETIMEDOUT, coax_cancelled());
    } else note("zero");
    co_timeout (60 * COAX_SECOND) {
        coax_cancel(co_this_scope);
    } else note("x");
    CHECK_EVENTS("zero");
}

static co_async void cancelled_inside_an_arm(void) {
    int status = 0;
    co_timeout (COAX_MILLISECOND) {
        status = noted("", 1) ? co_await forever() : co_await noted_later("x", 0);
    }
    CHECK_EQ(-ETIMEDOUT, status);
    CHECK_EVENTS("");
}

static co_async void races(void) {
    int winner = -2;
    int results[3] = {0};
    co_race (&winner) {
        results[0] = co_spawn forever();
        results[1] = co_spawn later(7);
        results[2] = co_spawn later(8);
    }
    CHECK(winner == 1 && results[0] == -ECANCELED && results[1] == 7 && results[2] == 8);
    co_race (NULL) {
        co_spawn forever();
        co_spawn coax_sleep(COAX_MILLISECOND);
    }
    co_race (&winner) { note("nobody"); }
    CHECK_EQ(-1, winner);
}

static co_async int race_that_fails_fast(int result) {
    co_race (NULL) {
        co_try co_spawn forever();
        co_try co_spawn later(result);
    }
    return 1;
}

static co_async void losers_are_no_failure(void) {
    CHECK_EQ(1, co_await race_that_fails_fast(0));
    CHECK_EQ(-EIO, co_await race_that_fails_fast(-EIO));
}

static co_async void shields(void) {
    co_timeout (COAX_MILLISECOND) {
        co_shield {
            CHECK_EQ(0, co_await coax_sleep(5 * COAX_MILLISECOND));
            co_timeout (COAX_MILLISECOND) { CHECK_EQ(-ETIMEDOUT, co_await forever()); }
            CHECK_EQ(0, coax_cancelled());
        }
        CHECK_EQ(-ETIMEDOUT, coax_cancelled());
    }
}

static co_async void keep_alive(coax_scope *scope, int times) {
    for (int i = 0; i < times; i++) {
        coax_set_deadline(scope, coax_now() + 60 * COAX_SECOND);
        co_await coax_sleep(2 * COAX_MILLISECOND);
        note(".");
    }
    coax_set_deadline(scope, coax_now() + COAX_MILLISECOND);
}

static co_async void handed_around(void) {
    co_timeout (COAX_MILLISECOND) {
        co_spawn keep_alive(co_this_scope, 3);
        CHECK_EQ(-ETIMEDOUT, co_await forever());
    } else note("idle");
    CHECK_EVENTS("...idle");
    co_scope {
        coax_scope *scope = co_this_scope;
        co_defer {
            co_await pause_once();
            CHECK(co_this_scope == scope);
            coax_start(scope, co_task(noted_later("late", 0)));
        }
        coax_start(scope, co_task(noted_later("first,", 0)));
    }
    CHECK_EVENTS("first,late");
}

co_async int main(void) {
    co_await both_ways(else_runs_for_its_own_deadline);
    co_await cancelled_inside_an_arm();
    co_await both_ways(races);
    co_await both_ways(losers_are_no_failure);
    co_await shields();
    co_await both_ways(handed_around);
}
