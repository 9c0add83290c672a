/* Timing a scenario. */
#include "load/load.h"

#include "common/system.h"

#include <stdlib.h>

co_async int await_start(struct crowd *crowd, size_t latencies_max) {
    crowd->latencies = allocate(latencies_max * sizeof *crowd->latencies);
    puts("ready");
    fflush(stdout);
    co_offload { getchar(); }
    crowd->start = coax_now();
    return coax_cancelled();
}

void note_latency(struct crowd *crowd, int64_t since) {
    crowd->latencies[crowd->latency_count++] = coax_now() - since;
}

static int ascending(const void *left, const void *right) {
    const int64_t *a = left, *b = right;
    return (*a > *b) - (*a < *b);
}

static double percentile_ms(const struct crowd *crowd, size_t percent) {
    size_t index = (crowd->latency_count - 1) * percent / 100;
    return (double)crowd->latencies[index] / COAX_MILLISECOND;
}

void print_figures(struct crowd *crowd, const char *what) {
    double seconds = (double)(coax_now() - crowd->start) / COAX_SECOND;
    qsort(crowd->latencies, crowd->latency_count, sizeof *crowd->latencies, ascending);
    printf("{\"what\": \"%s\", \"count\": %zu, \"seconds\": %.4f, \"p50_ms\": %.2f, "
           "\"p99_ms\": %.2f}\n",
           what, crowd->latency_count, seconds, percentile_ms(crowd, 50), percentile_ms(crowd, 99));
    fflush(stdout);
    crowd->latency_count = 0;
}
