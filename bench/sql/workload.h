/* What both sides do: `PROGRAM URL WORKERS SECONDS` looks up random keys in the table that run.py
 * makes, checks each answer, and prints queries a second and its own CPU microseconds for each. */
#ifndef COAX_BENCH_SQL_WORKLOAD_H
#define COAX_BENCH_SQL_WORKLOAD_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define POINT_QUERY "SELECT balance, name FROM accounts WHERE id = $1"

enum { ACCOUNTS = 100000, CONNECTIONS = 4, WARM_UP_MILLISECONDS = 300 };

static inline int next_key(uint32_t *seed) {
    *seed = *seed * 1664525 + 1013904223;
    return (int)(*seed >> 8) % ACCOUNTS + 1;
}

static inline void check_balance(int key, long long balance) {
    if (balance == 7LL * key) return;
    fprintf(stderr, "account %d has the wrong balance %lld\n", key, balance);
    exit(1);
}

struct sample {
    double queries, seconds, cpu_seconds;
};

static inline struct sample take_sample(long queries) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (struct sample){queries, now.tv_sec + now.tv_nsec / 1e9,
                           (double)clock() / CLOCKS_PER_SEC};
}

static inline void report(struct sample start, struct sample end) {
    double queries = end.queries - start.queries;
    printf("%f %f\n", queries / (end.seconds - start.seconds),
           (end.cpu_seconds - start.cpu_seconds) * 1e6 / queries);
}

#endif
