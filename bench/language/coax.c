/* The workloads in coax. */
#include "library.h"
#include "workloads.h"

static int yields;

#define BIG_WORKLOADS(size)                                                                        \
    NOINLINE static co_async u64 take##size(struct big##size big) {                                \
        if (yields) co_await coax_reschedule();                                                    \
        TOUCH(big);                                                                                \
        return big.first + 1;                                                                      \
    }                                                                                              \
    static co_async u64 argument##size(u64 n) {                                                    \
        u64 sum = 0;                                                                               \
        for (u64 i = 0; i < n; i++) { sum += co_await take##size(original##size); }                \
        return sum;                                                                                \
    }                                                                                              \
    NOINLINE static co_async struct big##size give##size(void) {                                   \
        if (yields) co_await coax_reschedule();                                                    \
        return original##size;                                                                     \
    }                                                                                              \
    static co_async u64 result##size(u64 n) {                                                      \
        u64 sum = 0;                                                                               \
        for (u64 i = 0; i < n; i++) {                                                              \
            struct big##size big = co_await give##size();                                          \
            TOUCH(big);                                                                            \
            sum += big.first + 1;                                                                  \
        }                                                                                          \
        return sum;                                                                                \
    }
FOR_EACH_SIZE(BIG_WORKLOADS)

#define DEFER_WORKLOAD(count)                                                                      \
    NOINLINE static co_async int hold##count(void) {                                               \
        TIMES_##count(co_try acquire(); co_defer release(););                                      \
        if (yields) co_await coax_reschedule();                                                    \
        return 0;                                                                                  \
    }                                                                                              \
    static co_async u64 defers##count(u64 n) {                                                     \
        for (u64 i = 0; i < n; i += (count)) co_await hold##count();                               \
        return released;                                                                           \
    }
FOR_EACH_COUNT(DEFER_WORKLOAD)

static co_async u64 leaf(u64 i) {
    if (yields) co_await coax_reschedule();
    return value(i);
}

static co_async u64 (*volatile leaf_pointer)(u64 i) = leaf;

static co_async u64 pointer(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await leaf_pointer(i);
    return sum;
}

static co_async u64 library(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await library_value(i, yields);
    return sum;
}

static co_async u64 library_timeout(u64 n) {
    u64 sum = 0;
    for (u64 i = 0; i < n; i++) sum += co_await library_timed_value(i, yields);
    return sum;
}

NOINLINE static co_async u64 in_calls(int depth) {
    if (depth > 1) return co_await in_calls(depth - 1) + 1;
    co_await coax_reschedule();
    return 1;
}

NOINLINE static co_async u64 in_scopes(int depth) {
    u64 below = 0;
    co_scope {
        if (depth > 1) below = co_spawn in_scopes(depth - 1);
        else co_await coax_reschedule();
    }
    return below + 1;
}

NOINLINE static co_async u64 in_timeouts(int depth) {
    u64 below = 0;
    co_timeout (10 * COAX_SECOND) {
        if (depth > 1) below = co_await in_timeouts(depth - 1);
        else co_await coax_reschedule();
    }
    return below + 1;
}

static co_async u64 nest(co_async u64 (*descend)(int depth), Args args) {
    u64 levels = 0;
    while (levels < args.n) levels += co_await descend(args.threads);
    return levels;
}

static co_async u64 run(Args args) {
#define RUN_BIG(size)                                                                              \
    if (is_sized(args, "argument", size)) return co_await argument##size(args.n);                  \
    if (is_sized(args, "result", size)) return co_await result##size(args.n);
#define RUN_DEFERS(count)                                                                          \
    if (is_sized(args, "defers", count)) return co_await defers##count(args.n);
    FOR_EACH_SIZE(RUN_BIG)
    FOR_EACH_COUNT(RUN_DEFERS)
    if (is(args, "pointer")) return co_await pointer(args.n);
    if (is(args, "library")) return co_await library(args.n);
    if (is(args, "library_timeout")) return co_await library_timeout(args.n);
    if (is(args, "calls")) return co_await nest(in_calls, args);
    if (is(args, "scopes")) return co_await nest(in_scopes, args);
    if (is(args, "timeouts")) return co_await nest(in_timeouts, args);
    exit(2);
}

co_async int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    yields = getenv("YIELD") != NULL;
    u64 start = wall_ns();
    u64 check = co_await run(args);
    report(args, wall_ns() - start, args.n, check);
}
