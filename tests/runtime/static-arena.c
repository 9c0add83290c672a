/* A steady load runs for ever in a fixed arena, and one that outgrows it reaches the handler. */
#include "scenario.h"

static char arena[64 * 1024];

static co_async int passes_through_a_channel(int value) {
    coax_channel(int) channel = coax_channel_new(int, 1);
    co_defer coax_channel_free(channel);
    CHECK((uintptr_t)channel - (uintptr_t)arena < sizeof arena);
    co_try co_await coax_channel_send(channel, co_await later(value));
    co_try co_await coax_channel_receive(channel, &value);
    return value;
}

static void end_test(size_t size) {
    CHECK(size > 0);
    CHECK_EVENTS("steady");
    _Exit(EXIT_SUCCESS);
}

static co_async void load(void) {
    for (int round = 0; round < 20000; round++) {
        int result = -1;
        co_await coax_join(co_task(result = passes_through_a_channel(round)));
        CHECK_EQ(round, result);
    }
    note("steady");
    co_scope {
        for (size_t tasks = 0; tasks < sizeof arena; tasks++) co_spawn later(0);
    }
}

int main(void) {
    coax_use_arena(arena, sizeof arena);
    coax_set_memory_handler(end_test);
    coax_run(co_task(load()));
    return EXIT_FAILURE;
}
