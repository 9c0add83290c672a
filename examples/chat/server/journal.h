/* Group commit. One task on each loop stores all the writes that gathered during the last commit,
 * in one transaction. Between commits it follows the log. */
#ifndef CHAT_JOURNAL_H
#define CHAT_JOURNAL_H

#include "server/server.h"
#include "store/log.h"

enum verdict { ACCEPTED, KEY_IS_TAKEN, NOT_LOGGED_IN, NO_SUCH_USER, NOT_A_MEMBER };

/* Each of these takes effect in the order of the calls, and returns once that is durable.
 * Returns: a verdict; or the database's error, after which the write may yet have been stored.
 * Cancel:  has no effect. The wait is bounded. */

/* The journal sets the sender, and the key if there is none. */
co_async int journal_append(struct connection *connection, struct entry entry);
co_async int journal_ack(struct connection *connection, int64_t seq);

/* Writes nothing. Afterwards this loop knows of every message and logout that any server had
 * confirmed before the call. */
co_async int journal_sync(struct connection *connection);

/* Says that the log may have grown. Without that, the journal looks four times a second. */
void journal_wake(struct worker *worker);

/* Runs until it is cancelled, or the server is stopping and the grace period is over. */
co_async void journal_run(struct worker *worker);

#endif
