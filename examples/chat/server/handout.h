/* Handing the log's entries to this loop's connections. */
#ifndef CHAT_HANDOUT_H
#define CHAT_HANDOUT_H

#include "server/server.h"
#include "store/log.h"

/* Hands out those from `first` on, and moves the feed's position past them.
 * Returns: 0; or the database's error, and then none has been handed out. */
co_async int hand_out(struct worker *worker, const coax_sql_result *entries, size_t first);

void set_position(struct worker *worker, struct entry last);

#endif
