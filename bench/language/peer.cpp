// The workloads on the hand-rolled C++20 runtime of the micro-benchmarks.
#include "../peers/micro/cpp/runtime.hpp"
#include "workloads.h"

Task library_value(u64 i, bool yields);
Task library_timed_value(u64 i, bool yields);

namespace {

bool yields;

// A Task whose result is a T.
template <class T> class [[nodiscard]] TaskOf {
  public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;
    struct Return : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle h) noexcept { return h.promise().caller; }
    };
    struct promise_type : Node {
        promise_type() {} // leaves the result alone
        std::coroutine_handle<> caller;
        T result;
        TaskOf get_return_object() { return TaskOf(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        Return final_suspend() noexcept { return {}; }
        void return_value(const T &v) { result = v; }
    };

    TaskOf(const TaskOf &) = delete;
    ~TaskOf() { handle_.destroy(); }
    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> caller) {
        handle_.promise().caller = caller;
        return handle_;
    }
    const T &await_resume() { return handle_.promise().result; }

  private:
    explicit TaskOf(Handle h) : handle_(h) {}
    Handle handle_;
};

template <class Big> NOINLINE Task take(Big big) {
    if (yields) co_await Yield{};
    TOUCH(big);
    co_return big.first + 1;
}

template <class Big> Spawned argument(Big &original, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) { sum += co_await take(original); }
    co_return sum;
}

template <class Big> NOINLINE TaskOf<Big> give(const Big &original) {
    if (yields) co_await Yield{};
    co_return original;
}

template <class Big> Spawned result(Big &original, u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) {
        Big big = co_await give(original);
        TOUCH(big);
        sum += big.first + 1;
    }
    co_return sum;
}

struct Guard {
    ~Guard() { release(); }
};

#define HOLD_ONE(number) HOLD_NUMBERED(number)
#define HOLD_NUMBERED(number)                                                                      \
    if (acquire() < 0) co_return 1;                                                                \
    Guard guard##number;
#define HOLD_1() HOLD_ONE(__COUNTER__)
#define TEN_OF(X) X() X() X() X() X() X() X() X() X() X()
#define HOLD_10() TEN_OF(HOLD_1)
#define HOLD_100()                                                                                 \
    HOLD_10()                                                                                      \
    HOLD_10() HOLD_10() HOLD_10() HOLD_10() HOLD_10() HOLD_10() HOLD_10() HOLD_10() HOLD_10()
#define DEFER_WORKLOAD(count)                                                                      \
    NOINLINE Task hold##count() {                                                                  \
        HOLD_##count();                                                                            \
        if (yields) co_await Yield{};                                                              \
        co_return 0;                                                                               \
    }                                                                                              \
    Spawned defers##count(u64 n) {                                                                 \
        for (u64 i = 0; i < n; i += (count)) co_await hold##count();                               \
        co_return released;                                                                        \
    }
FOR_EACH_COUNT(DEFER_WORKLOAD)

Task leaf(u64 i) {
    if (yields) co_await Yield{};
    co_return value(i);
}

Task (*volatile leaf_pointer)(u64 i) = leaf;

Spawned pointer(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await leaf_pointer(i);
    co_return sum;
}

template <Task (*Function)(u64, bool)> Spawned library(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await Function(i, yields);
    co_return sum;
}

NOINLINE Task in_calls(int depth) {
    if (depth > 1) co_return co_await in_calls(depth - 1) + 1;
    co_await Yield{};
    co_return 1;
}

NOINLINE Spawned in_group(int depth) {
    Group group;
    if (depth > 1) group.spawn(in_group(depth - 1));
    else co_await Yield{};
    co_return co_await group.join() + 1;
}

NOINLINE Task in_scopes(int depth) {
    Group group;
    if (depth > 1) group.spawn(in_group(depth - 1));
    else co_await Yield{};
    co_return co_await group.join() + 1;
}

// An outer timeout does not reach the inner ones here, as it does in coax.
NOINLINE Task in_timeouts(int depth) {
    Timeout limit(10000);
    if (depth > 1) co_return co_await in_timeouts(depth - 1) + 1;
    co_await Yield{};
    co_return 1;
}

Spawned nest(Task (*descend)(int depth), Args args) {
    u64 levels = 0;
    while (levels < args.n) levels += co_await descend(args.threads);
    co_return levels;
}

Spawned choose(Args args) {
#define RUN_BIG(size)                                                                              \
    if (is_sized(args, "argument", size)) return argument(original##size, args.n);                 \
    if (is_sized(args, "result", size)) return result(original##size, args.n);
#define RUN_DEFERS(count)                                                                          \
    if (is_sized(args, "defers", count)) return defers##count(args.n);
    FOR_EACH_SIZE(RUN_BIG)
    FOR_EACH_COUNT(RUN_DEFERS)
    if (is(args, "pointer")) return pointer(args.n);
    if (is(args, "library")) return library<library_value>(args.n);
    if (is(args, "library_timeout")) return library<library_timed_value>(args.n);
    if (is(args, "calls")) return nest(in_calls, args);
    if (is(args, "scopes")) return nest(in_scopes, args);
    if (is(args, "timeouts")) return nest(in_timeouts, args);
    exit(2);
}

} // namespace

int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    yields = getenv("YIELD") != nullptr;
    u64 start = wall_ns();
    u64 check = run(choose(args));
    report(args, wall_ns() - start, args.n, check);
}
