/* The trace of probes.h, and the plain twin's probe. */
#include "probes.h"

#include <stdio.h>

static unsigned long long probe_count, trace;

void trace_add(unsigned site, unsigned long long value) {
    unsigned long long mixed = (value + 1) * 0x9E3779B97F4A7C15U + site;
    trace += (mixed ^ mixed >> 29) * (mixed | 1);
    probe_count++;
}

__attribute__((destructor)) static void print_trace(void) {
    fprintf(stderr, "trace %llu %llx\n", probe_count, trace);
}

#ifdef PLAIN_TWIN
unsigned long long visit_probe(unsigned site, unsigned long long value) {
    trace_add(site, value);
    return value;
}
#endif
