/* One SQLite connection, as plain blocking code. Its functions run on the blocking pool, one at a
 * time, and never wait for a lock: that would tie up the thread which the lock's holder needs. */
#ifndef COAX_SQLITE_DATABASE_H
#define COAX_SQLITE_DATABASE_H

#include "clients/sql/cache.h"
#include "clients/sql/driver.h"

#include <sqlite3.h>

/* Results besides 0, SQL_MORE_ROWS and errors. After either, the same call can be made again. */
enum { DATABASE_BUSY = SQL_MORE_ROWS + 1, DATABASE_NEEDS_TURN };

struct database {
    sqlite3 *handle;
    struct sql_cache statements;
    sqlite3_stmt *running; /* bound, and not yet reset */
    int64_t batch_ends_at, changes_before, rowid_before;
    bool is_batch_late, repeated_rowid;
};

/* Returns 0, DATABASE_BUSY or an error. Unless it is 0, nothing is left open. */
int coax__sqlite_open(struct database *database, const char *name, coax_sql_error *error);

void coax__sqlite_close(struct database *database);

/* Prepares and binds the statement, unless one is running, and adds rows. Without `may_write`, it
 * stops short of running one that writes, with DATABASE_NEEDS_TURN. */
int coax__sqlite_run(struct database *database, const struct sql_statement *statement,
                     bool may_write, struct sql_rows *rows, coax_sql_error *error);

/* Abandons the running statement, if there is one. */
void coax__sqlite_stop(struct database *database);

void coax__sqlite_free_statements(struct database *database);

/* These two do no I/O, and so may run on the loop. */

/* False also for a statement that has not been seen before. */
bool coax__sqlite_is_known_to_write(struct database *database, const char *text);

static inline bool coax__sqlite_is_writing(const struct database *database) {
    return sqlite3_txn_state(database->handle, NULL) == SQLITE_TXN_WRITE;
}

/* Describes the connection's last failure, and returns its error. */
int coax__sqlite_fail(sqlite3 *handle, coax_sql_error *error);

#endif
