/* What tasks.c and threads.c share. Each starts COUNT workers that wait on a semaphore of their
 * own, then has them pass a token round the ring LAPS times. */
#ifndef RING_H
#define RING_H

#include "../peers/micro/common/bench.h"

static u64 count, laps, passes;

static inline void read_sizes(int argc, char **argv) {
    if (argc > 2) {
        count = strtoull(argv[1], NULL, 10);
        laps = strtoull(argv[2], NULL, 10);
    }
    if (count > 1 && laps) return;
    fprintf(stderr, "usage: %s COUNT LAPS\n", argv[0]);
    exit(2);
}

/* Stands still while run.py reads the memory in use. */
static inline void be_measured(void) {
    puts("ready");
    fflush(stdout);
    getchar();
}

/* Prints the ns to start one worker, and for one pass. Returns the exit status. */
static inline int report_ring(u64 starting_ns, u64 passing_ns) {
    printf("%f %f\n", (double)starting_ns / (double)count, (double)passing_ns / (double)passes);
    return passes != count * laps;
}

#endif
