/* Following the log. Every message takes this way, whichever server stored it. */
#ifndef CHAT_FEED_H
#define CHAT_FEED_H

#include "server/server.h"

/* Begins at the log's present end. Returns 0 or the database's error. */
co_async int feed_start(struct worker *worker);

/* Hands out all that was committed before the call. After an error, the next call goes on where
 * this one stopped. Only the journal calls it. */
co_async int feed_follow(struct worker *worker);

#endif
