/* The bound on the memory that a loop's connections hold in large requests and stalled output.
 * Nobody waits for room. Past the bound, the origin that holds most loses the connection that has
 * held longest, so those who sit on memory make way for those who pass through. */
#ifndef CHAT_HOLDS_H
#define CHAT_HOLDS_H

#include "server/server.h"

#define EVICTED_REASON "the server is short of memory, and this address holds the most"

enum { UNCOUNTED_SIZE_MAX = 4096 };

/* A local variable of whatever holds the memory, so an idle connection has none. It begins zeroed
 * but for the connection, and must be released before the connection's scope ends. */
struct hold {
    struct connection *connection;
    size_t size;
    TAILQ_ENTRY(hold) in_group;
};

/* Raises the hold to this size. That may evict any connection, this one included: it sets
 * is_evicted and cancels the connection's scope. */
void hold_raise(struct hold *hold, size_t size);

void hold_release(struct hold *hold);

#endif
