/* What the three programs share. Each is run as PROGRAM WORKLOAD N SIZE, and run.py says what the
 * workloads are. */
#ifndef WORKLOADS_H
#define WORKLOADS_H

#include "../peers/micro/common/bench.h"

/* Keeps the compiler from dropping or merging the work on an object. */
#define TOUCH(object) __asm__ volatile("" : : "r"(&(object)) : "memory")

#define FOR_EACH_SIZE(X) X(64) X(1024) X(16384)
#define FOR_EACH_COUNT(X) X(1) X(10) X(100)

#define DEFINE_BIG(size)                                                                           \
    struct big##size {                                                                             \
        u64 first, rest[(size) / sizeof(u64) - 1];                                                 \
    };                                                                                             \
    struct big##size original##size; /* not static, so that it is not known to be zero */
FOR_EACH_SIZE(DEFINE_BIG)

#define TIMES_1(code) code
#define TIMES_10(code) code code code code code code code code code code
#define TIMES_100(code) TIMES_10(TIMES_10(code))

static u64 held, released;

/* Negative would be a failure, after which only what is held is released. */
NOINLINE static int acquire(void) { return (int)(++held >> 62); }

NOINLINE static void release(void) { released++; }

static inline int is_sized(Args args, const char *workload, int size) {
    return is(args, workload) && args.threads == size;
}

#endif
