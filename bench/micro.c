/* The workloads of peers/micro/README.md, in coax. Spawned tasks add their results to a shared sum.
 */
#include "peers/micro/common/bench.h"

#include <coax.h>

/* As in the plain C floor: keeps the compiler from merging calls of a function that looks pure. */
#define IMPURE() __asm__ volatile("")

static u64 total;

NOINLINE static co_async u64 leaf(u64 i) {
    IMPURE();
    return value(i);
}

static co_async u64 await_ready(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await leaf(i);
    return sum;
}

NOINLINE static co_async u64 fib(u64 n) {
    return n < 2 ? n : co_await fib(n - 1) + co_await fib(n - 2);
}

NOINLINE static co_async u64 yield_once(u64 i) {
    co_await coax_reschedule();
    return value(i);
}

NOINLINE static co_async u64 yield_often(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        co_await coax_reschedule();
        sum += value(i);
    }
    return sum;
}

#define LEVEL(name, below)                                                                         \
    NOINLINE static co_async u64 name(u64 x) { return co_await below(x) + 1; }
#define THREE_LEVELS(top, middle, low, below)                                                      \
    LEVEL(low, below) LEVEL(middle, low) LEVEL(top, middle)
THREE_LEVELS(once4, once3, once2, yield_once)
THREE_LEVELS(once7, once6, once5, once4)
THREE_LEVELS(once10, once9, once8, once7)
THREE_LEVELS(often4, often3, often2, yield_often)
THREE_LEVELS(often7, often6, often5, often4)
THREE_LEVELS(often10, often9, often8, often7)

static co_async u64 chain(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await once10(i);
    return sum;
}

static co_async u64 deep_resume(u64 n) { return co_await often10(n); }

NOINLINE static co_generator u64 values(u64 n) {
    for (u64 i = 0; i < n; i++) co_yield value(i);
}

static co_async u64 generator(u64 n) {
    u64 sum = 0;
    co_for (u64 item, values(n)) sum += item;
    return sum;
}

static co_async void yielder(u64 n) { total += co_await yield_often(n); }

static co_async u64 switch_among(u64 tasks, u64 n) {
    co_scope {
        for (u64 task = 0; task < tasks; task++) co_spawn yielder(n / tasks);
    }
    return total;
}

static co_async u64 switch_two(u64 n) { return co_await switch_among(2, n); }

static co_async u64 switch_many(u64 n) { return co_await switch_among(MANY, n); }

static co_async void short_task(u64 i) {
    co_await coax_reschedule();
    total += value(i);
}

static co_async u64 spawn_join(u64 n) {
    for (u64 base = 0; base < n; base += BATCH) {
        co_scope {
            for (u64 i = base; i < base + BATCH; i++) co_spawn short_task(i);
        }
    }
    return total;
}

static co_async u64 timeout(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        co_timeout (10 * COAX_SECOND) { sum += co_await yield_once(i); }
    }
    return sum;
}

static co_async void sleeper(u64 ms) {
    if (co_await coax_sleep((int64_t)ms * COAX_MILLISECOND) == 0) total += ms;
}

static co_async u64 timers(u64 n) {
    co_scope {
        for (u64 i = 0; i < n; i++) co_spawn sleeper(sleep_ms(i));
    }
    return total;
}

static co_async int answer(coax_channel(u64) ping, coax_channel(u64) pong, u64 n) {
    for (u64 i = 0, item; i < n; i++) {
        co_try co_await coax_channel_receive(ping, &item);
        co_try co_await coax_channel_send(pong, value(item));
    }
    return 0;
}

static co_async int ask(coax_channel(u64) ping, coax_channel(u64) pong, u64 n) {
    for (u64 i = 0, reply; i < n; i++) {
        co_try co_await coax_channel_send(ping, i);
        co_try co_await coax_channel_receive(pong, &reply);
        total += reply;
    }
    return 0;
}

static co_async u64 channel(u64 n) {
    coax_channel(u64) ping = coax_channel_new(u64, 1);
    co_defer coax_channel_free(ping);
    coax_channel(u64) pong = coax_channel_new(u64, 1);
    co_defer coax_channel_free(pong);
    co_scope {
        co_spawn answer(ping, pong, n);
        co_spawn ask(ping, pong, n);
    }
    return total;
}

static co_async int produce(coax_channel(u64) items, u64 n) {
    for (u64 i = 0; i < n; i++) co_try co_await coax_channel_send(items, value(i));
    return 0;
}

static co_async u64 consume(coax_channel(u64) items, u64 n) {
    u64 sum = 0;
    for (u64 i = 0, item; i < n && co_await coax_channel_receive(items, &item) == 0; i++)
        sum += item;
    return sum;
}

static co_async u64 channel_stream(u64 n) {
    coax_channel(u64) items = coax_channel_new(u64, STREAM_CAPACITY);
    co_defer coax_channel_free(items);
    co_scope {
        co_spawn produce(items, n);
        total = co_spawn consume(items, n);
    }
    return total;
}

static coax_event event;
static u64 parked;

static co_async void parked_task(u64 i) {
    parked++;
    if (co_await coax_event_wait(&event) == 0) total += value(i);
}

static co_async void park(Args args) {
    double bytes = rss_bytes();
    u64 start = wall_ns();
    co_scope {
        for (u64 i = 0; i < args.n; i++) co_spawn parked_task(i);
        while (parked < args.n) co_await coax_reschedule();
        bytes = rss_bytes() - bytes;
        coax_event_set(&event);
    }
    report_park(args, wall_ns() - start, total, bytes);
}

static co_async void cancelled_task(u64 i) {
    co_defer total += value(i);
    parked++;
    co_await coax_event_wait(&event);
}

static co_async void cancel(Args args) {
    u64 ns = 0;
    for (u64 base = 0, start; base < args.n; base += BATCH) {
        co_scope {
            for (u64 i = base; i < base + BATCH; i++) co_spawn cancelled_task(i);
            while (parked < base + BATCH) co_await coax_reschedule();
            start = wall_ns();
            coax_cancel(co_this_scope);
        }
        ns += wall_ns() - start;
    }
    report(args, ns, args.n, total);
}

NOINLINE static co_async u64 fork_join(u64 n) {
    if (n < 2) return n;
    u64 a;
    u64 b;
    co_parallel {
        a = co_spawn fork_join(n - 1);
        b = co_await fork_join(n - 2);
    }
    return a + b;
}

NOINLINE static co_async u64 node(u64 base, u64 size) {
    if (size == 1) return base;
    u64 parts[10];
    u64 step = size / 10;
    co_parallel {
        for (u64 k = 0; k < 10; k++) parts[k] = co_spawn node(base + k * step, step);
    }
    u64 sum = 0;
    for (u64 k = 0; k < 10; k++) sum += parts[k];
    return sum;
}

static co_async u64 skynet(u64 n) { return co_await node(0, n); }

static co_async void offloader(u64 n) {
    for (u64 i = 0, result; i < n; i++) {
        co_offload
            result = value(i);
        total += result;
    }
}

static co_async u64 offload(u64 n) {
    co_scope {
        for (int task = 0; task < IN_FLIGHT; task++) co_spawn offloader(n / IN_FLIGHT);
    }
    return total;
}

static u64 operations(Args args) {
    if (is(args, "fib") || is(args, "fork_join")) return fib_calls(args.n);
    return is(args, "skynet") ? skynet_nodes(args.n) : args.n;
}

/* Those that are timed as a whole. */
static const struct workload {
    const char *name;
    co_async u64 (*run)(u64 n);
} workloads[] = {
    {"await_ready", await_ready},
    {"fib", fib},
    {"chain", chain},
    {"deep_resume", deep_resume},
    {"generator", generator},
    {"switch", switch_two},
    {"switch_many", switch_many},
    {"spawn_join", spawn_join},
    {"timeout", timeout},
    {"timers", timers},
    {"channel", channel},
    {"channel_stream", channel_stream},
    {"fork_join", fork_join},
    {"skynet", skynet},
    {"offload", offload},
};

co_async int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    co_try coax_set_workers(args.threads);
    co_try coax_set_blocking_threads(args.threads);
    /* Starts the workers, as the peers do. */
    if (is(args, "fork_join") || is(args, "skynet")) co_await fork_join(20);
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (!is(args, workloads[i].name)) continue;
        u64 (*now)(void) = is(args, "timers") ? cpu_ns : wall_ns;
        u64 start = now();
        u64 check = co_await workloads[i].run(args.n);
        report(args, now() - start, operations(args), check);
        return 0;
    }
    if (is(args, "park")) co_await park(args);
    else if (is(args, "cancel")) co_await cancel(args);
    else return 2;
}
