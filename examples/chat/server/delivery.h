/* Getting a user's messages to one connection, in order and with none left out.
 *
 * A connection is either live, and the feed puts each message in its queue; or behind, and a task
 * of its own reads them from the database as fast as the peer takes them. It is behind after a
 * login and whenever its queue is full. So a slow reader holds up nobody, and no flood can make it
 * lose a message or its connection. */
#ifndef CHAT_DELIVERY_H
#define CHAT_DELIVERY_H

#include "common/lines.h"
#include "server/server.h"
#include "store/log.h"

/* What a client sees of a message. */
json_t *message_event(const struct entry *entry);

/* For a new message. Never waits. Without a line, the connection falls behind as if its queue were
 * full. The caller has seen that it has_rights. */
void deliver(struct connection *connection, int64_t seq, const struct line *event);

/* Does nothing unless the connection is behind and nobody sees to that. */
void start_catching_up(struct connection *connection);

co_async int await_caught_up(struct connection *connection);

#endif
