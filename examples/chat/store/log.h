/* The log: everything that was ever sent, in one order for all servers.
 *
 * A writer holds one lock from choosing its numbers until it has committed. So entries become
 * visible in the order of seq, and a reader who has seen one can never find a new one before it. */
#ifndef CHAT_STORE_LOG_H
#define CHAT_STORE_LOG_H

#include <coax/sql.h>
#include <stdbool.h>

enum { LOG_BATCH_MAX = 512 }; /* entries or acks in one call */

/* These numbers are stored. */
enum entry_kind { ENTRY_DIRECT = 1, ENTRY_POST = 2, ENTRY_LOGOUT = 3 };

struct entry {
    int64_t seq, stored_at;
    enum entry_kind kind;
    const char *sender;
    const char *target; /* a user; for a post, a room */
    coax_view body;     /* the text; for a logout, the token's hash */
    const char *key;    /* unique for the sender; not read back */
};

struct ack {
    const char *name;
    int64_t seq;
};

/* Gives what to begin the log's transactions on, such that the database takes the lock back from a
 * server that freezes or vanishes. It must be used every few seconds, and given back after an
 * error. Returns: 0; or the database's error, with *out set to NULL. */
co_async int store_take_writer(coax_sql *pool, coax_sql **out);
co_async void store_give_writer_back(coax_sql *pool, coax_sql **writer);

/* Writing, in a transaction */

/* Takes the lock and adds the entries, giving each its seq, or 0 if its key is in the log already.
 * Returns: 0; -ENOTSUP if a newer server has changed the schema; or the database's error. */
co_async int store_append(coax_sql *transaction, struct entry **entries, size_t count);

/* An ack never moves back. The array is reordered. */
co_async int store_acks(coax_sql *transaction, struct ack *acks, size_t count);

/* Reading. A page is a result whose rows are entries, which borrow from it. */

#define ENTRY_COLUMNS "seq, stored_at, kind, sender, target, body"

struct entry entry_at(const coax_sql_result *page, size_t index);

/* The first entries from this seq on. */
co_async int store_read_log(coax_sql *db, coax_sql_result *page, int64_t seq, int limit);

/* The last entry, if there is one. */
co_async int store_read_last(coax_sql *db, coax_sql_result *page);

/* Returns: its seq, 0 if there is none, or the database's error. */
co_async int64_t store_last_seq(coax_sql *db);

/* The entry that has this sender and key, if there is one. */
co_async int store_read_keyed(coax_sql *db, coax_sql_result *page, const char *sender,
                              const char *key);

#endif
