/* hand-over calls|tasks direct|queue DEPTH BYSTANDERS LAPS: prints the ns of one step.
 *
 * calls  DEPTH nested calls, of which the innermost suspends. A step is a return to the caller:
 *        at once, as co_await does it, or after going to the back of the run queue.
 * tasks  A relay through DEPTH tasks and back to its starter. A step wakes the next one, with
 *        coax_hand_over or with coax_wake.
 *
 * Bystanders are other tasks that are always ready. They get a turn in every lap either way. */
#include "../peers/micro/common/bench.h"

#include <coax.h>

#include <stdbool.h>

static u64 steps;

NOINLINE static co_async void return_directly(u64 depth) {
    if (depth > 1) co_await return_directly(depth - 1);
    else co_await coax_reschedule();
    steps++;
}

NOINLINE static co_async void return_by_queue(u64 depth) {
    if (depth > 1) co_await return_by_queue(depth - 1);
    else co_await coax_reschedule();
    steps++;
    co_await coax_reschedule();
}

static co_async void nest_calls(bool is_direct, u64 depth, u64 laps) {
    for (u64 lap = 0; lap < laps; lap++) {
        if (is_direct) co_await return_directly(depth);
        else co_await return_by_queue(depth);
    }
}

static bool (*wake)(coax_waker waker, int result);

struct station {
    coax_waker waker;
    bool has_baton; /* it came while the task was not waiting */
};

static int wait_for_baton(void *data, coax_waker waker) {
    struct station *station = data;
    if (station->has_baton) {
        station->has_baton = false;
        return 0;
    }
    station->waker = waker;
    return COAX_PENDING;
}

static void pass_baton(struct station *to) {
    steps++;
    if (!wake(to->waker, 0)) to->has_baton = true;
}

static co_async void runner(struct station *own, u64 laps) {
    for (u64 lap = 0; lap < laps; lap++) {
        co_await coax_await(wait_for_baton, NULL, own);
        pass_baton(own + 1);
    }
}

static co_async void relay(bool is_direct, u64 depth, u64 laps) {
    wake = is_direct ? coax_hand_over : coax_wake;
    struct station *stations = calloc(depth + 1, sizeof *stations);
    if (!stations) abort();
    co_defer free(stations);
    co_scope {
        for (u64 i = 0; i < depth; i++) co_spawn runner(&stations[i], laps);
        for (u64 lap = 0; lap < laps; lap++) {
            co_await coax_reschedule();
            pass_baton(&stations[0]);
            co_await coax_await(wait_for_baton, NULL, &stations[depth]);
        }
    }
}

static co_async void bystander(void) {
    while (co_await coax_reschedule() == 0) {}
}

co_async int main(int argc, char **argv) {
    if (argc != 6) {
        fputs("usage: hand-over calls|tasks direct|queue DEPTH BYSTANDERS LAPS\n", stderr);
        return 2;
    }
    bool is_relay = strcmp(argv[1], "tasks") == 0;
    bool is_direct = strcmp(argv[2], "direct") == 0;
    u64 depth = strtoull(argv[3], NULL, 10);
    u64 laps = strtoull(argv[5], NULL, 10);
    co_scope {
        for (u64 left = strtoull(argv[4], NULL, 10); left; left--) co_spawn bystander();
        u64 start = wall_ns();
        if (is_relay) co_await relay(is_direct, depth, laps);
        else co_await nest_calls(is_direct, depth, laps);
        printf("%f\n", (double)(wall_ns() - start) / (double)steps);
        coax_cancel(co_this_scope);
    }
    return steps != laps * (depth + is_relay);
}
