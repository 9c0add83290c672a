/* The sequential parts of the problems, shared by coax's program and TBB's. */
#ifndef PROBLEMS_H
#define PROBLEMS_H

#include "../peers/micro/common/bench.h"

enum { QUEENS_MAX = 16, SORT_CUTOFF = 2048, MERGE_CUTOFF = 4096, BRANCHES = 4 };

static inline u64 mix(u64 x) {
    x = (x ^ x >> 31) * 0x9E3779B97F4A7C15U + 1;
    return x ^ x >> 29;
}

/* About 100 ns of work that cannot be skipped. */
static inline u64 churn(u64 x) {
    for (int round = 0; round < 64; round++) x = mix(x);
    return x;
}

typedef struct {
    unsigned char columns[QUEENS_MAX];
} Board;

static inline int is_safe(const Board *board, int row, int column) {
    for (int above = 0; above < row; above++) {
        int distance = abs(board->columns[above] - column);
        if (distance == 0 || distance == row - above) return 0;
    }
    return 1;
}

/* A node has children a little less than one time in BRANCHES, so most subtrees are tiny and a few
 * hold nearly everything. */
static inline int has_children(u64 state) { return state % 100000 < 100000 / BRANCHES - 50; }

static inline u64 *shuffled(u64 count) {
    u64 *items = (u64 *)malloc(2 * count * sizeof *items);
    for (u64 i = 0; i < 2 * count; i++) items[i] = mix(i);
    return items;
}

static inline int compare(const void *a, const void *b) {
    return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

typedef struct {
    u64 *items;
    size_t count;
} Run;

static inline Run part(Run run, size_t from, size_t to) {
    Run result = {run.items + from, to - from};
    return result;
}

NOINLINE static void merge_here(Run a, Run b, u64 *out) {
    const u64 *x = a.items;
    const u64 *y = b.items;
    while (x < a.items + a.count && y < b.items + b.count) *out++ = *y < *x ? *y++ : *x++;
    while (x < a.items + a.count) *out++ = *x++;
    while (y < b.items + b.count) *out++ = *y++;
}

static inline size_t count_below(Run run, u64 limit) {
    size_t low = 0;
    for (size_t high = run.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (run.items[middle] < limit) low = middle + 1;
        else high = middle;
    }
    return low;
}

/* Leaves the result in the run, or in `spare` if that is not NULL. */
static inline void sort_here(Run run, u64 *spare) {
    qsort(run.items, run.count, sizeof *run.items, compare);
    if (spare) memcpy(spare, run.items, run.count * sizeof *spare);
}

static inline u64 fingerprint(const u64 *items, u64 count) {
    u64 hash = 0;
    for (u64 i = 0; i < count; i++) hash = hash * 31 + items[i];
    return hash;
}

#endif
