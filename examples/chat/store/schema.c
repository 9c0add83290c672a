/* Names compare byte by byte and texts are bytes, so no database's collation or character set has
 * a say. MySQL cannot roll back a CREATE, so every step of a migration can be run twice. */
#include "store/schema.h"

#include "common/text.h"
#include "store/statements.h"

#include <errno.h>
#include <string.h>

#define TABLE "CREATE TABLE IF NOT EXISTS "
#define NUMBER "BIGINT NOT NULL"

/* UNIQUE is the one way to declare an index that all three databases take inside a table. */
/* clang-format off */
#define VERSION_1(NAME, HASH, BYTES, SEQ, OPTIONS, LOG_OPTIONS) (const char *const[]){             \
    TABLE "chat_users (name " NAME " PRIMARY KEY, password_hash " NAME ")" OPTIONS,                \
    TABLE "chat_tokens (hash " HASH " PRIMARY KEY, name " NAME ", expires " NUMBER ")" OPTIONS,    \
    TABLE "chat_failures (subject " NAME " PRIMARY KEY, clear_at " NUMBER ")" OPTIONS,             \
    TABLE "chat_log (seq " SEQ " PRIMARY KEY, stored_at " NUMBER ", kind " NUMBER ","              \
          " sender " NAME ", target " NAME ", body " BYTES " NOT NULL, send_key " NAME ","         \
          " UNIQUE (sender, send_key), CONSTRAINT chat_by_target UNIQUE (kind, target, seq),"      \
          " CONSTRAINT chat_by_sender UNIQUE (kind, target, sender, seq))" LOG_OPTIONS,            \
    TABLE "chat_acks (name " NAME " PRIMARY KEY, seq " NUMBER ")" OPTIONS,                         \
    TABLE "chat_members (room " NAME ", name " NAME ", since " NUMBER ","                          \
          " PRIMARY KEY (room, name), UNIQUE (name, room))" OPTIONS,                               \
    TABLE "chat_nodes (id " NUMBER " PRIMARY KEY, expires " NUMBER ")" OPTIONS,                    \
    TABLE "chat_presence (name " NAME ", node " NUMBER ", PRIMARY KEY (name, node))" OPTIONS,      \
    NULL}
/* clang-format on */

/* For each version and dialect, the statements that lead to it from the version before. */
static const char *const *const migrations[SCHEMA_VERSION][3] = {{
    [COAX_SQL_SQLITE] = VERSION_1("TEXT NOT NULL", "BLOB", "BLOB", "INTEGER", " WITHOUT ROWID", ""),
    [COAX_SQL_POSTGRES] =
        VERSION_1("TEXT COLLATE \"C\" NOT NULL", "BYTEA", "BYTEA", "BIGINT", "", ""),
    [COAX_SQL_MYSQL] = VERSION_1("VARBINARY(255) NOT NULL", "VARBINARY(32)", "MEDIUMBLOB", "BIGINT",
                                 " ENGINE=InnoDB", " ENGINE=InnoDB"),
}};

/* Until the session ends. In SQLite, the transaction is such a lock already. */
static co_async int keep_other_servers_out(coax_sql *session) {
    coax_sql_result result;
    co_try co_await coax_sql_query(session, &result,
                                   by_dialect(session, "SELECT 1",
                                              "SELECT 1 FROM pg_advisory_lock(1667785076)",
                                              "SELECT GET_LOCK('chat_schema', 3600)"));
    co_defer coax_sql_result_free(&result);
    return coax_sql_int(result.rows[0], 0) ? 0 : -ETIMEDOUT;
}

static co_async int has_version_table(coax_sql *db) {
    const char *sql = by_dialect(db, "SELECT 1 FROM sqlite_master WHERE name = 'chat_schema'",
                                 "SELECT 1 WHERE to_regclass('chat_schema') IS NOT NULL",
                                 "SELECT 1 FROM information_schema.tables"
                                 " WHERE table_schema = DATABASE() AND table_name = 'chat_schema'");
    coax_sql_result found;
    co_try co_await coax_sql_query(db, &found, sql);
    return had_rows(&found);
}

static co_async int64_t read_version(coax_sql *db) {
    /* Even with IF NOT EXISTS, a CREATE needs a right that a current schema should not. */
    if (!co_try co_await has_version_table(db))
        co_try co_await coax_sql_query(db, NULL, TABLE "chat_schema (version BIGINT PRIMARY KEY)");
    coax_sql_result result;
    co_try co_await coax_sql_query(db, &result, "SELECT MAX(version) FROM chat_schema");
    co_defer coax_sql_result_free(&result);
    return coax_sql_int(result.rows[0], 0);
}

static co_async int upgrade(coax_sql *db) {
    int64_t version = co_try co_await read_version(db);
    if (version > SCHEMA_VERSION) {
        report("the database has schema version %lld, newer than this program's %d",
               (long long)version, SCHEMA_VERSION);
        return -ENOTSUP;
    }
    for (; version < SCHEMA_VERSION; version++) {
        for (const char *const *step = migrations[version][coax_sql_dialect_of(db)]; *step; step++)
            co_try co_await coax_sql_query(db, NULL, *step);
        co_try co_await coax_sql_query(db, NULL,
                                       version ? "UPDATE chat_schema SET version = $1"
                                               : "INSERT INTO chat_schema VALUES ($1)",
                                       version + 1);
    }
    return 0;
}

static co_async int migrate(coax_sql *pool) {
    coax_sql *session, *transaction;
    co_try co_await coax_sql_acquire(pool, &session, NULL);
    co_defer co_await coax_sql_close(session);
    co_try co_await keep_other_servers_out(session);
    if (coax_sql_dialect_of(pool) == COAX_SQL_MYSQL) return co_await upgrade(session);

    co_try co_await coax_sql_begin(session, &transaction, NULL);
    co_defer co_await coax_sql_close(transaction);
    co_try co_await upgrade(transaction);
    return co_await coax_sql_commit(transaction, NULL);
}

static void report_failure(int code, const coax_sql_error *error) {
    report("database: %s", *error->message ? error->message : coax_strerror(code));
}

co_async int store_open(coax_sql **out, const char *url, size_t connections_max) {
    coax_sql_options options = {.connections_max = connections_max,
                                .connect_timeout_ns = 5 * COAX_SECOND,
                                .wait_timeout_ns = 10 * COAX_SECOND,
                                .on_error = report_failure};
    if (strncmp(url, "sqlite:", strlen("sqlite:")) == 0) {
        /* Each connection has its own cache, and is quickly opened again. */
        options.connections_max = POOL_SIZE_MIN;
        options.idle_timeout_ns = COAX_SECOND / 2;
    }
    coax_sql_error why;
    int error = co_await coax_sql_open(out, url, &options, &why);
    if (error) report_failure(error, &why);
    else error = co_await migrate(*out);
    if (!error) return 0;
    co_await coax_sql_close(*out);
    *out = NULL;
    return error;
}
