/* Opening and closing a connection, and its settings. */
#include "clients/sqlite/database.h"

#include <errno.h>

enum { STEPS_PER_PROGRESS_CALL = 2000 };

/* Unlike sqlite3_interrupt, this cannot come too early, or race with a close. */
static int on_progress(void *data) {
    struct database *database = data;
    if (coax_now() >= database->batch_ends_at) database->is_batch_late = true;
    return coax_cancelled();
}

/* A new row with the same rowid as the last, in another table, would otherwise go unnoticed. */
static void on_change(void *data, int action, const char *schema, const char *table,
                      sqlite3_int64 rowid) {
    (void)schema, (void)table;
    struct database *database = data;
    if (action == SQLITE_INSERT && rowid == database->rowid_before) database->repeated_rowid = true;
}

static int configure(sqlite3 *handle) {
    bool is_read_only = sqlite3_db_readonly(handle, "main") == 1;
    int result = sqlite3_exec(handle, "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON", NULL,
                              NULL, NULL);
    if (result != SQLITE_OK || is_read_only) return result;
    return sqlite3_exec(handle, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
}

static int fail_to_open(sqlite3 *handle, coax_sql_error *error) {
    int result = sqlite3_errcode(handle) & 0xff;
    if (result == SQLITE_BUSY) return DATABASE_BUSY;
    int cause = result == SQLITE_CANTOPEN ? sqlite3_system_errno(handle) : 0;
    if (!cause) return coax__sql_fail(error, -ENOTCONN, "08001", "%s", sqlite3_errmsg(handle));
    return coax__sql_fail(error, -cause, "08001", "%s: %s", sqlite3_errmsg(handle),
                          coax_strerror(-cause));
}

int coax__sqlite_open(struct database *database, const char *name, coax_sql_error *error) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX;
    sqlite3 *handle;
    if (sqlite3_open_v2(name, &handle, flags, NULL) || configure(handle)) {
        int result = fail_to_open(handle, error);
        sqlite3_close(handle);
        return result;
    }
    /* An earlier connection goes only now, since a database in memory ends with its last one. */
    coax__sqlite_close(database);
    database->handle = handle;
    sqlite3_progress_handler(handle, STEPS_PER_PROGRESS_CALL, on_progress, database);
    sqlite3_update_hook(handle, on_change, database);
    return 0;
}

void coax__sqlite_close(struct database *database) {
    coax__sqlite_free_statements(database);
    sqlite3_close_v2(database->handle);
    database->handle = NULL;
    database->running = NULL;
}
