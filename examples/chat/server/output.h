/* What a connection sends. All of it goes through the stream's own queue, within a bound. */
#ifndef CHAT_OUTPUT_H
#define CHAT_OUTPUT_H

#include "common/lines.h"
#include "server/server.h"

/* Returns whether the queue had room for the line. */
bool try_queue(struct connection *connection, struct line line);

/* Queues a line, waiting if the queue is full. If the peer is gone, it ends the connection.
 * Ownership: takes the object. */
co_async int write_line(struct connection *connection, json_t *object);

/* Tells the peer something, unless its queue is full. The reason may be NULL. */
void notify(struct connection *connection, const char *event, const char *reason);

/* Whether the queue is long enough to count as held memory. */
bool has_long_queue(const struct connection *connection);

#endif
