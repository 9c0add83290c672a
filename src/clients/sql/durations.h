/* How long a pool's statements take: which were quick when they last ran, by their hash. */
#ifndef COAX_SQL_DURATIONS_H
#define COAX_SQL_DURATIONS_H

#include <stdbool.h>
#include <stdint.h>

enum { SQL_QUICK_SLOTS = 1024 };

struct sql_durations {
    int64_t round_trip; /* the shortest seen; starts as COAX_NEVER */
    uint32_t quick[SQL_QUICK_SLOTS];
};

uint32_t coax__sql_hash(const char *text);
void coax__sql_note_round_trip(struct sql_durations *durations, int64_t ns);
void coax__sql_note_duration(struct sql_durations *durations, uint32_t hash, int64_t ns);

static inline bool coax__sql_was_quick(const struct sql_durations *durations, uint32_t hash) {
    return durations->quick[hash % SQL_QUICK_SLOTS] == hash;
}

#endif
