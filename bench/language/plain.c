/* The workloads that never suspend, as plain calls: the floor. */
#include "workloads.h"

u64 library_value(u64 i);

#define BIG_WORKLOADS(size)                                                                        \
    NOINLINE static u64 take##size(struct big##size big) {                                         \
        TOUCH(big);                                                                                \
        return big.first + 1;                                                                      \
    }                                                                                              \
    static u64 argument##size(void) { return take##size(original##size); }                         \
    NOINLINE static struct big##size give##size(void) { return original##size; }                   \
    static u64 result##size(void) {                                                                \
        struct big##size big = give##size();                                                       \
        TOUCH(big);                                                                                \
        return big.first + 1;                                                                      \
    }
FOR_EACH_SIZE(BIG_WORKLOADS)

/* No failure comes, so the way out after one need not release anything. */
#define DEFER_WORKLOAD(count)                                                                      \
    NOINLINE static int hold##count(void) {                                                        \
        TIMES_##count(if (acquire() < 0) return -1;);                                              \
        TIMES_##count(release(););                                                                 \
        return 0;                                                                                  \
    }
FOR_EACH_COUNT(DEFER_WORKLOAD)

static u64 (*volatile leaf_pointer)(u64 i) = value;

static u64 run(Args args) {
    u64 sum = 0;
#define SUM(workload, size, call)                                                                  \
    if (is_sized(args, workload, size)) {                                                          \
        for (u64 i = 0; i < args.n; i++) sum += (call);                                            \
        return sum;                                                                                \
    }
#define RUN_BIG(size) SUM("argument", size, argument##size()) SUM("result", size, result##size())
#define RUN_DEFERS(count)                                                                          \
    if (is_sized(args, "defers", count)) {                                                         \
        for (u64 i = 0; i < args.n; i += (count)) hold##count();                                   \
        return released;                                                                           \
    }
    FOR_EACH_SIZE(RUN_BIG)
    FOR_EACH_COUNT(RUN_DEFERS)
    SUM("pointer", 1, leaf_pointer(i))
    SUM("library", 1, library_value(i))
    exit(2);
}

int main(int argc, char **argv) {
    Args args = parse_args(argc, argv);
    if (getenv("YIELD")) return 2;
    u64 start = wall_ns();
    u64 check = run(args);
    report(args, wall_ns() - start, args.n, check);
}
