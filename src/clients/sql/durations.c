#include "clients/sql/durations.h"

#include <coax.h>

#define QUICK_MARGIN (10 * COAX_MILLISECOND)

/* FNV-1a, but never 0, which marks an empty slot. */
uint32_t coax__sql_hash(const char *text) {
    uint32_t hash = 2166136261U;
    for (; *text; text++) hash = (hash ^ (unsigned char)*text) * 16777619U;
    return hash ? hash : 1;
}

void coax__sql_note_round_trip(struct sql_durations *durations, int64_t ns) {
    if (ns < durations->round_trip) durations->round_trip = ns;
}

void coax__sql_note_duration(struct sql_durations *durations, uint32_t hash, int64_t ns) {
    uint32_t *slot = &durations->quick[hash % SQL_QUICK_SLOTS];
    if (ns <= 2 * durations->round_trip + QUICK_MARGIN) *slot = hash;
    else if (*slot == hash) *slot = 0;
}
