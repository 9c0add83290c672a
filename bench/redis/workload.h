/* What the Redis programs share. Each is run as PROGRAM PORT CALLERS COMMANDS VALUE_SIZE, has every
 * caller GET one key again and again, checks each reply, and prints its CPU and elapsed ns for a
 * command. */
#ifndef COAX_BENCH_REDIS_WORKLOAD_H
#define COAX_BENCH_REDIS_WORKLOAD_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define KEY "key:000042"

static struct {
    int port;
    long callers, commands_each;
    size_t value_size;
    double cpu_at_start, time_at_start;
} workload;

static inline void require(int holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "failed: %s\n", what);
    exit(1);
}

static inline void read_workload(int argc, char **argv) {
    require(argc == 5, "usage: PROGRAM PORT CALLERS COMMANDS VALUE_SIZE");
    workload.port = (int)strtol(argv[1], NULL, 10);
    workload.callers = strtol(argv[2], NULL, 10);
    require(workload.callers > 0, "there are no callers");
    workload.commands_each = strtol(argv[3], NULL, 10) / workload.callers;
    workload.value_size = strtoul(argv[4], NULL, 10);
}

static inline double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline void start_timing(void) {
    workload.cpu_at_start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    workload.time_at_start = read_clock(CLOCK_MONOTONIC);
}

static inline void print_timing(void) {
    double commands = (double)(workload.callers * workload.commands_each);
    printf("%.1f %.1f\n", (read_clock(CLOCK_PROCESS_CPUTIME_ID) - workload.cpu_at_start) / commands,
           (read_clock(CLOCK_MONOTONIC) - workload.time_at_start) / commands);
}

#endif
