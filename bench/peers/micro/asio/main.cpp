// The workloads on Asio's awaitable, tuned: a concrete executor type, no locking where one thread
// is enough, a larger frame cache (see build.sh), and error codes in place of exceptions.
#include <boost/asio.hpp>
#include <boost/asio/experimental/channel.hpp>
#include <deque>

#include "../common/bench.h"

namespace asio = boost::asio;
using boost::system::error_code;
using Executor = asio::io_context::executor_type;
using Task = asio::awaitable<u64, Executor>;
using Clock = std::chrono::steady_clock;
using Timer = asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor>;
using Channel = asio::experimental::channel<Executor, void(error_code, u64)>;

static asio::io_context *io;
static Executor executor() { return io->get_executor(); }
static auto yield() { return asio::defer(executor(), asio::deferred); }
constexpr auto no_throw = asio::as_tuple(asio::deferred);

// Counts spawned tasks and sums their results; lighter than a parallel_group.
class Group {
  public:
    void spawn(Task t) { asio::co_spawn(executor(), std::move(t), on_done()); }
    void spawn(Task t, asio::cancellation_slot slot) {
        asio::co_spawn(executor(), std::move(t), asio::bind_cancellation_slot(slot, on_done()));
    }
    Task join() {
        if (live_) co_await done_.async_receive(no_throw);
        co_return sum_;
    }

  private:
    struct OnDone {
        Group *group;
        void operator()(std::exception_ptr e, u64 result) const {
            if (e) std::rethrow_exception(e);
            group->sum_ += result;
            if (!--group->live_) group->done_.try_send(error_code(), 0);
        }
    };
    OnDone on_done() {
        live_++;
        return {this};
    }
    u64 live_ = 0, sum_ = 0;
    Channel done_{executor()};
};

NOINLINE Task leaf(u64 i) { co_return value(i); }

Task await_ready(u64 n) {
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

NOINLINE Task yield_once(u64 i) {
    co_await yield();
    co_return value(i);
}

NOINLINE Task yield_often(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        co_await yield();
        sum += value(i);
    }
    co_return sum;
}

template <int Depth, Task (*Leaf)(u64)> NOINLINE Task level(u64 x) {
    if constexpr (Depth == 2) co_return co_await Leaf(x) + 1;
    else co_return co_await level<Depth - 1, Leaf>(x) + 1;
}

Task chain(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await level<DEPTH, yield_once>(i);
    co_return sum;
}

Task switch_among(u64 tasks, u64 n) {
    Group group;
    for (u64 t = 0; t < tasks; t++) group.spawn(yield_often(n / tasks));
    co_return co_await group.join();
}

Task spawn_join(u64 n) {
    u64 sum = 0;
    for (u64 base = 0; base < n; base += BATCH) {
        Group group;
        for (u64 i = base; i < base + BATCH; i++) group.spawn(yield_once(i));
        sum += co_await group.join();
    }
    co_return sum;
}

// Asio has no event; closing a channel wakes every receiver.
Task parked_task(Channel &event, u64 &parked, u64 i) {
    parked++;
    co_await event.async_receive(no_throw);
    co_return value(i);
}

Task park(Args a) {
    Channel event(executor());
    Group group;
    u64 parked = 0;
    double rss = rss_bytes();
    u64 start = wall_ns();
    for (u64 i = 0; i < a.n; i++) group.spawn(parked_task(event, parked, i));
    while (parked < a.n) co_await yield();
    rss = rss_bytes() - rss;
    event.close();
    u64 sum = co_await group.join();
    report_park(a, wall_ns() - start, sum, rss);
    co_return 0;
}

// try_send and try_receive first: the asynchronous forms always go through the scheduler.
#define SEND(channel, item)                                                                        \
    if (!(channel).try_send(error_code(), item))                                                   \
    co_await (channel).async_send(error_code(), item, asio::deferred)
#define RECEIVE(channel, item)                                                                     \
    if (!(channel).try_receive([&](error_code, u64 got) { item = got; }))                          \
    item = co_await (channel).async_receive(asio::deferred)

Task echo(Channel &ping, Channel &pong, u64 n) {
    for (u64 i = 0, x = 0; i < n; i++) {
        RECEIVE(ping, x);
        SEND(pong, value(x));
    }
    co_return 0;
}

Task channel(u64 n) {
    Channel ping(executor(), 1), pong(executor(), 1);
    Group group;
    group.spawn(echo(ping, pong, n));
    u64 sum = 0;
    for (u64 i = 0, x = 0; i < n; i++) {
        SEND(ping, i);
        RECEIVE(pong, x);
        sum += x;
    }
    co_await group.join();
    co_return sum;
}

Task producer(Channel &items, u64 n) {
    for (u64 i = 0; i < n; i++) { SEND(items, value(i)); }
    co_return 0;
}

Task channel_stream(u64 n) {
    Channel items(executor(), STREAM_CAPACITY);
    Group group;
    group.spawn(producer(items, n));
    u64 sum = 0;
    for (u64 i = 0, x = 0; i < n; i++) {
        RECEIVE(items, x);
        sum += x;
    }
    co_await group.join();
    co_return sum;
}

Task timeout(u64 n) {
    Timer timer(executor());
    u64 sum = 0;
    for (u64 i = 0; i < n; i++)
        sum += co_await asio::co_spawn(
            executor(), yield_once(i),
            asio::cancel_after(timer, std::chrono::seconds(10), asio::deferred));
    co_return sum;
}

Task sleeper(u64 ms) {
    Timer timer(executor(), std::chrono::milliseconds(ms));
    co_await timer.async_wait(asio::deferred);
    co_return ms;
}

Task timers(u64 n) {
    Group group;
    for (u64 i = 0; i < n; i++) group.spawn(sleeper(sleep_ms(i)));
    co_return co_await group.join();
}

Task cancellable_task(Channel &event, u64 &parked, u64 i) {
    parked++;
    auto result = co_await event.async_receive(no_throw);
    co_return std::get<0>(result) ? value(i) : 0;
}

// One event per task: cancelling one of many waits on a shared object scans them all.
Task cancel(Args a) {
    std::deque<Channel> events;
    for (int k = 0; k < BATCH; k++) events.emplace_back(executor());
    std::vector<asio::cancellation_signal> signals(BATCH);
    u64 sum = 0, ns = 0;
    for (u64 base = 0; base < a.n; base += BATCH) {
        Group group;
        u64 parked = 0;
        for (int k = 0; k < BATCH; k++)
            group.spawn(cancellable_task(events[k], parked, base + k), signals[k].slot());
        while (parked < BATCH) co_await yield();
        u64 start = wall_ns();
        for (auto &s : signals) s.emit(asio::cancellation_type::terminal);
        sum += co_await group.join();
        ns += wall_ns() - start;
    }
    report(a, ns, a.n, sum);
    co_return 0;
}

auto run_on(asio::thread_pool &pool, u64 i) {
    return asio::async_initiate<const asio::deferred_t &, void(u64)>(
        [&pool, i](auto handler) {
            asio::post(pool, [i, handler = std::move(handler)]() mutable {
                asio::post(executor(), asio::append(std::move(handler), value(i)));
            });
        },
        asio::deferred);
}

Task offloader(asio::thread_pool &pool, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await run_on(pool, i);
    co_return sum;
}

Task offload(asio::thread_pool &pool, u64 n) {
    Group group;
    for (int t = 0; t < IN_FLIGHT; t++) group.spawn(offloader(pool, n / IN_FLIGHT));
    co_return co_await group.join();
}

static u64 run(Task root) {
    u64 result = 0;
    asio::co_spawn(executor(), std::move(root), [&](std::exception_ptr e, u64 r) {
        if (e) std::rethrow_exception(e);
        result = r;
    });
    io->run();
    return result;
}

int main(int argc, char **argv) {
    Args a = parse_args(argc, argv);
    asio::io_context context(asio::config_from_string(
        is(a, "offload") ? "scheduler.concurrency_hint=1"
                         : "scheduler.concurrency_hint=1\nscheduler.locking=0\n"
                           "reactor.registration_locking=0\nreactor.io_locking=0"));
    io = &context;
    auto measure = [&](u64 ops, Task root, u64 (*clock)() = wall_ns) {
        u64 start = clock(), check = run(std::move(root));
        report(a, clock() - start, ops, check);
    };
    u64 n = a.n;
    if (is(a, "await_ready")) measure(n, await_ready(n));
    else if (is(a, "fib")) measure(fib_calls(n), fib(n));
    else if (is(a, "chain")) measure(n, chain(n));
    else if (is(a, "deep_resume")) measure(n, level<DEPTH, yield_often>(n));
    else if (is(a, "switch")) measure(n, switch_among(2, n));
    else if (is(a, "switch_many")) measure(n, switch_among(MANY, n));
    else if (is(a, "spawn_join")) measure(n, spawn_join(n));
    else if (is(a, "park")) run(park(a));
    else if (is(a, "channel")) measure(n, channel(n));
    else if (is(a, "channel_stream")) measure(n, channel_stream(n));
    else if (is(a, "timeout")) measure(n, timeout(n));
    else if (is(a, "timers")) measure(n, timers(n), cpu_ns);
    else if (is(a, "cancel")) run(cancel(a));
    else if (is(a, "offload")) {
        asio::thread_pool pool(a.threads);
        measure(n, offload(pool, n));
    } else return 2;
}
