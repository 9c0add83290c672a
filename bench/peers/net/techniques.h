/* The floors' switches, with which techniques.sh varies one technique at a time. */
#ifndef PEERS_TECHNIQUES_H
#define PEERS_TECHNIQUES_H
#include "common.h"

/* True if $PEERS_OPTS names this switch. */
static inline bool opt(const char *name) {
    const char *s = getenv("PEERS_OPTS");
    return s && strstr(s, name);
}

#endif
