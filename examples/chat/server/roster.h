/* Finding a loop's connections. Each is on one list: that of its user's name, or that of those who
 * are not logged in. The body of a loop over them may end the given one's session, but may not
 * await. */
#ifndef CHAT_ROSTER_H
#define CHAT_ROSTER_H

#include "server/server.h"

/* Whether the connection is logged in, and as whom, may change only while it is off the roster. */
void roster_add(struct connection *connection);
void roster_remove(struct connection *connection);

co_generator struct connection *connections_of(struct worker *worker, const char *name);
co_generator struct connection *all_connections(struct worker *worker);

#endif
