/* The shared_ workloads of peers/micro/README.md: one task here, and one on another thread's loop.
 */
#include "peers/micro/common/bench.h"

#include <coax.h>

static co_async int answer(coax_channel(u64) ping, coax_channel(u64) pong, u64 n) {
    for (u64 i = 0, item; i < n; i++) {
        co_try co_await coax_channel_receive(ping, &item);
        co_try co_await coax_channel_send(pong, value(item));
    }
    return 0;
}

static co_async u64 ping_pong(coax_loops *other, u64 n) {
    coax_channel(u64) ping = coax_channel_new_shared(u64, 1);
    co_defer coax_channel_free(ping);
    coax_channel(u64) pong = coax_channel_new_shared(u64, 1);
    co_defer coax_channel_free(pong);
    u64 sum = 0;
    co_scope {
        co_spawn coax_run_on(other, 0, co_task(answer(ping, pong, n)));
        for (u64 i = 0, reply; i < n && co_await coax_channel_send(ping, i) == 0 &&
                               co_await coax_channel_receive(pong, &reply) == 0;
             i++)
            sum += reply;
    }
    return sum;
}

static co_async int produce(coax_channel(u64) items, u64 n) {
    for (u64 i = 0; i < n; i++) co_try co_await coax_channel_send(items, value(i));
    return 0;
}

static co_async u64 stream(coax_loops *other, u64 n) {
    coax_channel(u64) items = coax_channel_new_shared(u64, STREAM_CAPACITY);
    co_defer coax_channel_free(items);
    u64 sum = 0;
    co_scope {
        co_spawn coax_run_on(other, 0, co_task(produce(items, n)));
        for (u64 i = 0, item; i < n && co_await coax_channel_receive(items, &item) == 0; i++)
            sum += item;
    }
    return sum;
}

co_async int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    if (!is(args, "shared_channel") && !is(args, "shared_stream")) return 2;
    coax_loops *other;
    co_try coax_loops_start(&other, 1);
    co_defer co_await coax_loops_close(other);
    u64 start = wall_ns();
    u64 check = is(args, "shared_channel") ? co_await ping_pong(other, args.n)
                                           : co_await stream(other, args.n);
    report(args, wall_ns() - start, args.n, check);
    return 0;
}
