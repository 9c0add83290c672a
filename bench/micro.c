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
#define NINE_LEVELS(name, bottom)                                                                  \
    LEVEL(name##2, bottom)                                                                         \
    LEVEL(name##3, name##2) LEVEL(name##4, name##3) LEVEL(name##5, name##4)                        \
        LEVEL(name##6, name##5) LEVEL(name##7, name##6) LEVEL(name##8, name##7)                    \
            LEVEL(name##9, name##8) LEVEL(name##10, name##9)
NINE_LEVELS(once, yield_once)
NINE_LEVELS(often, yield_often)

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
};

co_async int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        if (!is(args, workloads[i].name)) continue;
        u64 (*now)(void) = is(args, "timers") ? cpu_ns : wall_ns;
        u64 start = now();
        u64 check = co_await workloads[i].run(args.n);
        report(args, now() - start, is(args, "fib") ? fib_calls(args.n) : args.n, check);
        return 0;
    }
    return 2;
}
