// The workloads on hand-rolled C++20 coroutines.
#include "fork_join.hpp"
#include "runtime.hpp"

NOINLINE Task leaf(u64 i) { co_return value(i); }

Spawned await_ready(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await leaf(i);
    co_return sum;
}

NOINLINE Task fib(u64 n) {
    if (n < 2) co_return n;
    u64 a = co_await fib(n - 1);
    u64 b = co_await fib(n - 2);
    co_return a + b;
}

Spawned fib_root(u64 n) { co_return co_await fib(n); }

NOINLINE Task yield_once(u64 i) {
    co_await Yield{};
    co_return value(i);
}

NOINLINE Task yield_often(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        co_await Yield{};
        sum += value(i);
    }
    co_return sum;
}

template <int Depth, Task (*Leaf)(u64)> NOINLINE Task level(u64 x) {
    if constexpr (Depth == 2) co_return co_await Leaf(x) + 1;
    else co_return co_await level<Depth - 1, Leaf>(x) + 1;
}

Spawned chain(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await level<DEPTH, yield_once>(i);
    co_return sum;
}

Spawned deep_resume(u64 n) { co_return co_await level<DEPTH, yield_often>(n); }

NOINLINE Generator values(u64 n) {
    for (u64 i = 0; i < n; i++) co_yield value(i);
}

NOINLINE u64 generator(u64 n) {
    u64 sum = 0;
    for (Generator g = values(n); g.next();) sum += g.current();
    return sum;
}

Spawned yielder(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        co_await Yield{};
        sum += value(i);
    }
    co_return sum;
}

Spawned switch_among(u64 tasks, u64 n) {
    Group group;
    for (u64 t = 0; t < tasks; t++) group.spawn(yielder(n / tasks));
    co_return co_await group.join();
}

Spawned short_task(u64 i) {
    co_await Yield{};
    co_return value(i);
}

Spawned spawn_join(u64 n) {
    u64 sum = 0;
    for (u64 base = 0; base < n; base += BATCH) {
        Group group;
        for (u64 i = base; i < base + BATCH; i++) group.spawn(short_task(i));
        sum += co_await group.join();
    }
    co_return sum;
}

struct Parking {
    Event event;
    Token token;
    u64 parked = 0;
};

Spawned parked_task(Parking &p, u64 i) {
    p.parked++;
    co_await p.event.wait();
    co_return value(i);
}

Spawned park(Args a) {
    Parking p;
    Group group;
    double rss = rss_bytes();
    u64 start = wall_ns();
    for (u64 i = 0; i < a.n; i++) group.spawn(parked_task(p, i));
    while (p.parked < a.n) co_await Yield{};
    rss = rss_bytes() - rss;
    p.event.set();
    u64 sum = co_await group.join();
    report_park(a, wall_ns() - start, sum, rss);
    co_return 0;
}

Spawned echo(Channel<1> &ping, Channel<1> &pong, u64 n) {
    for (u64 i = 0; i < n; i++) {
        u64 x = co_await ping.receive();
        co_await pong.send(value(x));
    }
    co_return 0;
}

Spawned channel(u64 n) {
    Channel<1> ping, pong;
    Group group;
    group.spawn(echo(ping, pong, n));
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        co_await ping.send(i);
        sum += co_await pong.receive();
    }
    co_await group.join();
    co_return sum;
}

Spawned producer(Channel<STREAM_CAPACITY> &items, u64 n) {
    for (u64 i = 0; i < n; i++) co_await items.send(value(i));
    co_return 0;
}

Spawned channel_stream(u64 n) {
    Channel<STREAM_CAPACITY> items;
    Group group;
    group.spawn(producer(items, n));
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await items.receive();
    co_await group.join();
    co_return sum;
}

NOINLINE Task operation(Token &token, u64 i) {
    co_await Yield{};
    co_return token.cancelled ? 0 : value(i);
}

Spawned timeout(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        Timeout limit(10000);
        sum += co_await operation(limit.token, i);
    }
    co_return sum;
}

Spawned sleeper(u64 ms) {
    co_await Sleep(ms);
    co_return ms;
}

Spawned timers(u64 n) {
    Group group;
    for (u64 i = 0; i < n; i++) group.spawn(sleeper(sleep_ms(i)));
    co_return co_await group.join();
}

Spawned cancellable_task(Parking &p, u64 i) {
    p.parked++;
    bool set = co_await p.event.wait(p.token);
    co_return set ? 0 : value(i);
}

Spawned cancel(Args a) {
    u64 sum = 0, ns = 0;
    for (u64 base = 0; base < a.n; base += BATCH) {
        Parking p;
        Group group;
        for (u64 i = base; i < base + BATCH; i++) group.spawn(cancellable_task(p, i));
        while (p.parked < BATCH) co_await Yield{};
        u64 start = wall_ns();
        p.token.cancel();
        sum += co_await group.join();
        ns += wall_ns() - start;
    }
    report(a, ns, a.n, sum);
    co_return 0;
}

Spawned offloader(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await Offload(value, i);
    co_return sum;
}

Spawned offload(u64 n) {
    Group group;
    for (int t = 0; t < IN_FLIGHT; t++) group.spawn(offloader(n / IN_FLIGHT));
    co_return co_await group.join();
}

NOINLINE fj::Task parallel_fib(u64 n) {
    if (n < 2) co_return n;
    u64 a, b;
    co_await fj::Fork(a, parallel_fib(n - 1));
    co_await fj::Call(b, parallel_fib(n - 2));
    co_await fj::Join{};
    co_return a + b;
}

NOINLINE fj::Task skynet(u64 base, u64 size) {
    if (size == 1) co_return base;
    u64 parts[10], step = size / 10, sum = 0;
    for (u64 k = 0; k < 10; k++) co_await fj::Fork(parts[k], skynet(base + k * step, step));
    co_await fj::Join{};
    for (u64 part : parts) sum += part;
    co_return sum;
}

int main(int argc, char **argv) {
    Args a = parse_args(argc, argv);
    auto measure = [&](u64 ops, auto body, u64 (*clock)() = wall_ns) {
        u64 start = clock(), check = body();
        report(a, clock() - start, ops, check);
    };
    u64 n = a.n;
    if (is(a, "await_ready")) measure(n, [&] { return run(await_ready(n)); });
    else if (is(a, "fib")) measure(fib_calls(n), [&] { return run(fib_root(n)); });
    else if (is(a, "chain")) measure(n, [&] { return run(chain(n)); });
    else if (is(a, "deep_resume")) measure(n, [&] { return run(deep_resume(n)); });
    else if (is(a, "generator")) measure(n, [&] { return generator(n); });
    else if (is(a, "switch")) measure(n, [&] { return run(switch_among(2, n)); });
    else if (is(a, "switch_many")) measure(n, [&] { return run(switch_among(MANY, n)); });
    else if (is(a, "spawn_join")) measure(n, [&] { return run(spawn_join(n)); });
    else if (is(a, "park")) run(park(a));
    else if (is(a, "channel")) measure(n, [&] { return run(channel(n)); });
    else if (is(a, "channel_stream")) measure(n, [&] { return run(channel_stream(n)); });
    else if (is(a, "timeout")) measure(n, [&] { return run(timeout(n)); });
    else if (is(a, "timers"))
        measure(
            n, [&] { return run(timers(n)); }, cpu_ns);
    else if (is(a, "cancel")) run(cancel(a));
    else if (is(a, "fork_join")) {
        fj::Pool pool(a.threads);
        measure(fib_calls(n), [&] { return pool.run(parallel_fib(n)); });
    } else if (is(a, "skynet")) {
        fj::Pool pool(a.threads);
        measure(skynet_nodes(n), [&] { return pool.run(skynet(0, n)); });
    } else if (is(a, "offload")) {
        BlockingPool pool(a.threads);
        blocking_pool = &pool;
        measure(n, [&] { return run(offload(n)); });
    } else return 2;
}
