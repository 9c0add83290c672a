/* A connection's life: the loop that reads its requests, and the order of their answers. */
#ifndef CHAT_CONNECTION_H
#define CHAT_CONNECTION_H

#include "server/server.h"

/* A coax_handler, whose data is the struct worker. */
co_async int serve_connection(coax_stream *peer, void *data);

void ping_if_silent(struct connection *connection);

/* Ends the connection if the server is stopping and all its requests have been answered. */
void end_if_drained(struct connection *connection);

#endif
