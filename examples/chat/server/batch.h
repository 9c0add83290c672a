/* One attempt at committing some of the journal's writes. */
#ifndef CHAT_BATCH_H
#define CHAT_BATCH_H

#include "server/journal.h"

/* It lives in the frame of the task that waits for it. */
struct write {
    STAILQ_ENTRY(write) in_queue;
    struct connection *connection;
    struct entry *entry; /* or NULL */
    int64_t ack;         /* or 0 */
    int result;
    coax_event done;
};

struct batch {
    struct worker *worker;
    struct write **writes;
    size_t count; /* up to LOG_BATCH_MAX */
};

/* Follows the log, gives each write its verdict, and stores those that are accepted.
 * Returns: 0; or the database's error, after which it is safe to call again. */
co_async int batch_commit(struct batch batch);

#endif
