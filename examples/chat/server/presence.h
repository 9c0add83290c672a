/* Who is online. Each loop copies its own users to the database in the background, so that a login
 * never waits for it. */
#ifndef CHAT_PRESENCE_H
#define CHAT_PRESENCE_H

#include "server/server.h"

void presence_note_change(struct worker *worker, const char *name);

/* Returns: 1 if the user is logged in on any server; 0; or an error. */
co_async int presence_of(struct worker *worker, const char *name);

/* Runs until it is cancelled, and from before the first connection. */
co_async int presence_run(struct worker *worker);

#endif
