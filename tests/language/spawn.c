/* A child runs at once, and its scope is left only when it has ended. */
#include "scenario.h"

struct large {
    char text[100];
};

static co_async int child(const char *start, const char *end, int result) {
    note(start);
    co_await coax_reschedule();
    return noted(end, result);
}

static co_async struct large large_later(void) {
    co_await pause_once();
    return (struct large){"large"};
}

static co_async void order_of_events(void) {
    co_scope {
        co_defer note("D");
        co_spawn child("a", "A", 0);
        note("p");
        co_spawn child("b", "B", 0);
        note("q");
    }
    CHECK_EVENTS("apbqABD");
}

static co_async void results(void) {
    int each[3] = {0};
    long wider = 0;
    double real = 0;
    bool truth = false;
    unsigned char narrow = 0;
    struct large large;
    co_scope {
        for (int i = 0; i < 3; i++) each[i] = co_spawn later(co_await later(i + 1));
        wider = co_spawn later(-5);
        real = co_spawn later(6);
        truth = co_spawn later(256);
        narrow = co_spawn later(257);
        large = co_spawn large_later();
    }
    CHECK_EQ(123, each[0] * 100 + each[1] * 10 + each[2]);
    CHECK(wider == -5 && real == 6.0 && truth && narrow == 1);
    CHECK_TEXT("large", large.text);
}

static co_async void note_pointed(const char *text) {
    co_await coax_reschedule();
    note(text);
}

static co_async void block_outlives_the_wait(void) {
    for (int turn = 0; turn < 3; turn++) {
        co_scope {
            if (turn == 0) continue;
            char text[] = "t";
            co_defer note("d");
            co_spawn note_pointed(text);
            if (turn == 2) break;
            note("e");
        }
        note(",");
    }
    CHECK_EVENTS("etd,td");
}

/* A wait that should be cancelled has no end, so that it cannot come first on a busy machine. */
static co_async int waits_long(const char *name, bool is_endless) {
    int status = co_await coax_sleep(is_endless ? COAX_NEVER : 20 * COAX_MILLISECOND);
    note(status == -ECANCELED ? "cancelled " : "finished ");
    note(name);
    return status;
}

static co_async int leaves_with(int result) {
    co_scope {
        co_spawn waits_long("outer;", result < 0);
        co_shield {
            co_spawn waits_long("inner;", result < 0);
            return co_await later(result);
        }
    }
}

static co_async void only_errors_cancel(void) {
    CHECK_EQ(-EIO, co_await leaves_with(-EIO));
    CHECK_EVENTS("cancelled inner;cancelled outer;");
    CHECK_EQ(1, co_await leaves_with(1));
    CHECK_EVENTS("finished outer;finished inner;");
}

static co_async int fails_fast(int child_result, int body_result) {
    int stored = 0;
    co_defer note(stored == child_result ? "stored" : "?");
    co_scope {
        co_try co_spawn waits_long("sibling;", child_result < 0 || body_result < 0);
        stored = co_try co_spawn later(child_result);
        co_await coax_reschedule();
        if (body_result) return body_result;
    }
    return noted("after;", 0);
}

static co_async void first_error_wins(void) {
    CHECK_EQ(-EIO, co_await fails_fast(-EIO, 0));
    CHECK_EVENTS("cancelled sibling;stored");
    CHECK_EQ(-EIO, co_await fails_fast(-EIO, 5));
    CHECK_EQ(-EIO, co_await fails_fast(-EIO, -EPIPE));
    CHECK_EQ(-EPIPE, co_await fails_fast(1, -EPIPE)); /* not the cancellation that it causes */
    events[0] = '\0';
    CHECK_EQ(0, co_await fails_fast(1, 0));
    CHECK_EVENTS("finished sibling;after;stored");
}

static co_async int consumes(char *owned) {
    co_defer free(owned);
    return co_await coax_sleep(COAX_NEVER);
}

static co_async void runs_in_a_cancelled_scope(void) {
    int result = 0;
    co_scope {
        coax_cancel(co_this_scope);
        result = co_spawn consumes(malloc(1));
    }
    CHECK_EQ(-ECANCELED, result);
    CHECK_EQ(0, coax_cancelled());
}

co_async int main(void) {
    co_await order_of_events();
    co_await both_ways(results);
    co_await block_outlives_the_wait();
    co_await both_ways(only_errors_cancel);
    co_await both_ways(first_error_wins);
    co_await runs_in_a_cancelled_scope();
}
