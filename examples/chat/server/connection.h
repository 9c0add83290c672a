/* A connection: a loop that reads requests, and the stream's bounded queue for all that is sent. */
#ifndef CHAT_CONNECTION_H
#define CHAT_CONNECTION_H

#include "common/lines.h"
#include "server/server.h"

/* A coax_handler, whose data is the struct worker. */
co_async int serve_connection(coax_stream *peer, void *data);

/* Returns whether the queue had room for the line. */
bool try_queue(struct connection *connection, struct line line);

/* Queues a line, waiting if the queue is full. If the peer is gone, it ends the connection.
 * Ownership: takes the object. */
co_async int write_line(struct connection *connection, json_t *object);

/* Tells the peer something, unless its queue is full. The reason may be NULL. */
void notify(struct connection *connection, const char *event, const char *reason);

/* Waits until `changed` is broadcast. */
co_async int await_change(struct connection *connection);

void ping_if_silent(struct connection *connection);

/* Ends the connection if the server is stopping and all its requests have been answered. */
void end_if_drained(struct connection *connection);

#endif
