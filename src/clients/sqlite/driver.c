/* The SQLite driver: the part that runs on the loop, and does all the waiting.
 *
 * A database has one writer at a time. The connections of one loop queue for that turn, so they get
 * it in order and without delay. A lock that another thread or process holds can only be polled. */
#define _GNU_SOURCE
#include "clients/sqlite/database.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOCK_TIMEOUT (30 * COAX_SECOND)
#define POLL_INTERVAL_MAX (10 * COAX_MILLISECOND)

/* What the connections of one loop to one file share. */
struct writers {
    struct writers *next;
    coax_mutex turn;
    size_t users;
    char path[];
};

static _Thread_local struct writers *all_writers;

struct connection {
    struct database database;
    struct writers *writers;
    bool has_turn;
    char *name; /* for sqlite3_open_v2 */
};

static struct writers *join_writers(const char *path) {
    struct writers *writers = all_writers;
    while (writers && strcmp(writers->path, path) != 0) writers = writers->next;
    if (!writers) {
        size_t size = strlen(path) + 1;
        writers = calloc(1, sizeof *writers + size);
        if (!writers) return NULL;
        memcpy(writers->path, path, size);
        writers->next = all_writers;
        all_writers = writers;
    }
    writers->users++;
    return writers;
}

static void leave_writers(struct writers *writers) {
    if (!writers || --writers->users) return;
    struct writers **place = &all_writers;
    while (*place != writers) place = &(*place)->next;
    *place = writers->next;
    free(writers);
}

static int fail_as_locked(coax_sql_error *error) {
    return coax__sql_fail(error, -COAX_ESQL_RETRY, "40001",
                          "database is locked: another transaction has been writing for %d s",
                          (int)(LOCK_TIMEOUT / COAX_SECOND));
}

static co_async int take_turn(struct connection *self, coax_sql_error *error) {
    int result = 0;
    if (!self->has_turn && !coax_mutex_try_lock(&self->writers->turn))
        co_timeout (LOCK_TIMEOUT) { result = co_await coax_mutex_lock(&self->writers->turn); }
    self->has_turn = !result;
    if (!result) return 0;
    co_try coax_cancelled();
    return fail_as_locked(error);
}

static void pass_turn_if_done(struct connection *self) {
    if (!self->has_turn) return;
    if (self->database.handle && coax__sqlite_is_writing(&self->database)) return;
    self->has_turn = false;
    coax_mutex_unlock(&self->writers->turn);
}

/* *waited starts as 0. The pauses grow with it, up to a limit. */
static co_async int pause_for_lock(int64_t *waited, coax_sql_error *error) {
    if (*waited >= LOCK_TIMEOUT) return fail_as_locked(error);
    int64_t pause =
        *waited < POLL_INTERVAL_MAX ? *waited / 2 + COAX_MILLISECOND / 4 : POLL_INTERVAL_MAX / 2;
    *waited += pause;
    return co_await coax_sleep(pause);
}

/* Statements */

static co_async void stop(struct connection *self) {
    if (self->database.running)
        co_offload { coax__sqlite_stop(&self->database); }
    pass_turn_if_done(self);
}

/* Without a statement, the running one goes on. */
static co_async int run(struct connection *self, const struct sql_statement *statement,
                        struct sql_rows *rows, coax_sql_error *error) {
    struct database *database = &self->database;
    int64_t waited = 0;
    for (;;) {
        int result;
        bool may_write = self->has_turn || !statement;
        co_offload { result = coax__sqlite_run(database, statement, may_write, rows, error); }
        if (result == DATABASE_NEEDS_TURN) co_try co_await take_turn(self, error);
        else if (result == DATABASE_BUSY) co_try co_await pause_for_lock(&waited, error);
        else return result;
    }
}

static co_async int run_to_rest(struct connection *self, const struct sql_statement *statement,
                                struct sql_rows *rows, coax_sql_error *error) {
    int result = co_await run(self, statement, rows, error);
    if (result != SQL_MORE_ROWS) co_await stop(self);
    return result;
}

static co_async int execute(void *connection, const struct sql_statement *statement,
                            struct sql_rows *rows, coax_sql_error *error) {
    struct connection *self = connection;
    if (!self->has_turn && coax__sqlite_is_known_to_write(&self->database, statement->text))
        co_try co_await take_turn(self, error);
    return co_await run_to_rest(self, statement, rows, error);
}

static co_async int fetch(void *connection, struct sql_rows *rows, coax_sql_error *error) {
    return co_await run_to_rest(connection, NULL, rows, error);
}

static co_async int settle(void *connection, bool keep_transaction) {
    (void)keep_transaction;
    co_await stop(connection);
    return 0;
}

/* Connections */

static const char *path_of(const char *url) {
    const char *path = strchr(url, ':') + 1;
    return strncmp(path, "//", 2) == 0 ? path + 2 : path;
}

static bool is_uri(const char *path) { return strncmp(path, "file:", strlen("file:")) == 0; }

static bool is_in_memory(const char *path) {
    if (!is_uri(path)) return strcmp(path, ":memory:") == 0;
    return strstr(path, "file::memory:") == path || strstr(path, "mode=memory");
}

static size_t connection_limit(const char *url) {
    return is_in_memory(path_of(url)) ? 1 : SIZE_MAX;
}

/* Connections are opened as needed, perhaps after the program has changed its folder. */
static char *pin_url(const char *url) {
    const char *path = path_of(url);
    if (!*path || *path == '/' || is_uri(path) || is_in_memory(path)) return strdup(url);
    char *folder = getcwd(NULL, 0);
    if (!folder) return strdup(url);
    co_defer free(folder);
    char *pinned;
    return asprintf(&pinned, "sqlite://%s/%s", folder, path) < 0 ? NULL : pinned;
}

/* Opens a connection in place of the one there is, if any. */
static co_async int open_database(struct connection *self, coax_sql_error *error) {
    for (int64_t waited = 0;;) {
        int result;
        co_offload { result = coax__sqlite_open(&self->database, self->name, error); }
        if (result != DATABASE_BUSY) return result;
        co_try co_await pause_for_lock(&waited, error);
    }
}

static co_async void close_connection(void *connection) {
    struct connection *self = connection;
    if (self->database.handle)
        co_offload { coax__sqlite_close(&self->database); }
    pass_turn_if_done(self);
    leave_writers(self->writers);
    sqlite3_free(self->name);
    free(self);
}

static co_async int set_up(struct connection *self, const char *path, coax_sql_error *error) {
    /* A database in memory gets a name, so that it can outlast the connection that `reset` ends. */
    self->name = is_in_memory(path)
                     ? sqlite3_mprintf("file:coax-%p?mode=memory&cache=shared", (void *)self)
                     : sqlite3_mprintf("%s", path);
    if (self->name) {
        co_try co_await open_database(self, error);
        const char *full_path = sqlite3_db_filename(self->database.handle, "main");
        self->writers = join_writers(full_path && *full_path ? full_path : self->name);
    }
    return self->writers ? 0 : coax__sql_fail(error, -ENOMEM, "53200", "out of memory");
}

static co_async int connect_to(void **out, const char *url, coax_sql_error *error) {
    const char *path = path_of(url);
    if (!*path)
        return coax__sql_fail(error, -EINVAL, "08001", "expected sqlite:PATH or sqlite::memory:");
    struct connection *self = calloc(1, sizeof *self);
    if (!self) return coax__sql_fail(error, -ENOMEM, "53200", "out of memory");
    int result = co_await set_up(self, path, error);
    if (result) co_await close_connection(self);
    else *out = self;
    return result;
}

/* Only a new connection is sure to have no pragma, attachment, temporary table or callback left. */
static co_async int reset(void *connection) {
    coax_sql_error error;
    int result = co_await open_database(connection, &error);
    pass_turn_if_done(connection);
    return result;
}

static bool is_alive(void *connection) { return connection; }

static void *native(void *connection) { return ((struct connection *)connection)->database.handle; }

static bool in_transaction(void *connection) {
    pass_turn_if_done(connection); /* the program may have ended it through the native handle */
    return !sqlite3_get_autocommit(native(connection));
}

const struct sql_driver coax__sqlite_driver = {
    .dialect = COAX_SQL_SQLITE,
    .begin = "BEGIN IMMEDIATE",
    .connection_limit = connection_limit,
    .pin_url = pin_url,
    .connect = connect_to,
    .close = close_connection,
    .execute = execute,
    .fetch = fetch,
    .settle = settle,
    .reset = reset,
    .is_alive = is_alive,
    .in_transaction = in_transaction,
    .native = native,
};
