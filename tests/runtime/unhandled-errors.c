/* A negative int that nobody takes goes to the hook with its spawn site, cancellation excepted. */
#include "scenario.h"

static int last_error, last_line, calls;

static void record(int error, const char *file, int line) {
    CHECK_TEXT(__FILE__, file);
    last_error = error;
    last_line = line;
    calls++;
}

static co_async long not_an_int(void) { return co_await later(-EIO); }

static co_async void reports(void) {
    int taken = 0;
    int line = 0;
    calls = 0;
    co_timeout (COAX_MILLISECOND) {
        line = __LINE__ + 1;
        co_spawn later(-EPIPE);
        taken = co_spawn later(-EIO);
        co_spawn later(1);
        co_spawn later(-ECANCELED);
        co_spawn not_an_int();
        co_spawn coax_sleep(COAX_NEVER);
    }
    CHECK(calls == 1 && last_error == -EPIPE && last_line == line && taken == -EIO);
    co_scope { coax_start(co_this_scope, co_task(later(-ETIMEDOUT))); }
    CHECK(calls == 2 &&
          last_error == -ETIMEDOUT); /* not this scope's deadline, so a real failure */
}

co_async int main(void) {
    coax_set_error_hook(record);
    co_await both_ways(reports);
}
