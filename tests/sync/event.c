/* An event wakes everyone who waits at the moment it is set. */
#include "sync/support.h"

static co_async void wakes_all_even_if_cleared_and_freed(void) {
    coax_event *event = calloc(1, sizeof *event);
    int results[] = {UNSET, UNSET, UNSET};
    co_scope {
        for (int i = 0; i < 3; i++) results[i] = co_spawn coax_event_wait(event);
        co_await settle();
        CHECK_EQ(UNSET, results[0]);
        coax_event_set(event);
        coax_event_clear(event);
        free(event);
        coax_cancel(co_this_scope);
    }
    for (int i = 0; i < 3; i++) CHECK_EQ(0, results[i]);
}

static co_async void stays_set_until_cleared(void) {
    coax_event event = {0};
    coax_event_set(&event);
    for (int i = 0; i < 1000; i++) CHECK_EQ(0, co_await coax_event_wait(&event));
    co_timeout (0) { CHECK_EQ(-ETIMEDOUT, co_await coax_event_wait(&event)); }
    coax_event_clear(&event);
    co_timeout (COAX_MILLISECOND) { CHECK_EQ(-ETIMEDOUT, co_await coax_event_wait(&event)); }
}

co_async int main(void) {
    co_await wakes_all_even_if_cleared_and_freed();
    co_await stays_set_until_cleared();
    return 0;
}
