/* What is particular to SQLite; tests/sql has the rest. */
#include "sqlite/queries.h"

#include <math.h>
#include <pthread.h>
#include <sqlite3.h>

static const char path[] = "my données?#%20.db";
static const char url[] = "sqlite:my données?#%20.db";

#define ENDLESS "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

static co_async void settings_and_paths(void) {
    coax_sql *db = co_await open_pool(url, 2);
    CHECK_EQ(0, access(path, F_OK));
    EXEC(db, "CREATE TABLE parent (id INTEGER PRIMARY KEY)");
    coax_sql *first = co_await acquire(db);
    CHECK_EQ(0, chdir("/"));
    coax_sql *second = co_await acquire(db);
    EXPECT("wal", second, "PRAGMA journal_mode");
    EXPECT("2", second, "PRAGMA synchronous");
    EXPECT("1", second, "PRAGMA foreign_keys");
    EXPECT("0", second, "SELECT count(*) FROM parent");
    const char *full_path = sqlite3_db_filename(coax_sql_native(first), "main");
    char *folder = strndup(full_path, strlen(full_path) - strlen(path));
    CHECK_EQ(0, chdir(folder));
    free(folder);
    co_await coax_sql_close(first);
    co_await coax_sql_close(second);
    co_await coax_sql_close(db);

    db = co_await open_pool("sqlite:file:my données%3f%23%2520.db?mode=ro", 1);
    EXPECT("0", db, "SELECT count(*) FROM parent");
    EXPECT_FAILURE(-COAX_ESQL, "25006", db, "INSERT INTO parent VALUES (1)");
    co_await coax_sql_close(db);

    coax_sql_error error;
    CHECK_EQ(-EINVAL, co_await coax_sql_open(&db, "sqlite:", NULL, &error));
    CHECK_EQ(-ENOENT, co_await coax_sql_open(&db, "sqlite:no/such.db", NULL, &error));
    CHECK(strstr(error.message, "No such file"));
    FILE *file = fopen("notes.txt", "w");
    CHECK(file && fprintf(file, "%200s", "no database") == 200 && !fclose(file));
    CHECK(co_await coax_sql_open(&db, "sqlite://notes.txt", NULL, &error) < 0);
    CHECK_TEXT("file is not a database", error.message);
    CHECK_EQ(0, unlink("notes.txt"));
}

static co_async void placeholders_and_errors(void) {
    coax_sql *db = co_await open_pool(url, 1);
    EXPECT("b|a|b|$3|?", db, "SELECT $2, $1, $2, '$3', '?' /* $4 */; -- $5", "a", "b");
    EXPECT("text|blob", db, "SELECT typeof($1), typeof($2)", coax_sql_chars(NULL, 0),
           coax_sql_bytes(NULL, 0));
    EXPECT_FAILURE(-EINVAL, "42601", db, "SELECT ?", 1);
    EXPECT("\\|1|2", db, "SELECT '\\', $1 AS [it's $3], --$4\n$2 /*! $5 */", 1, 2);
    EXPECT_FAILURE(-EINVAL, "42601", db, "SELECT $1, :name", 1);
    EXPECT_FAILURE(-EINVAL, "42601", db, "SELECT $name, @name", 1);
    EXPECT_FAILURE(-COAX_ESQL, "42000", db, "SELECT $1::text", 1);
    EXPECT_FAILURE(-EINVAL, "07001", db, "SELECT $99999999999999999999", 1);
    EXPECT_FAILURE(-COAX_ESQL, "22003", db, "SELECT $1", NAN);
    EXPECT_FAILURE(-EINVAL, "42601", db, "SELECT 1; PRAGMA foreign_keys = OFF");

    EXEC(db, "CREATE TABLE child (parent NOT NULL REFERENCES parent CHECK (parent > 0))");
    EXPECT_FAILURE(-COAX_ESQL, "23503", db, "INSERT INTO child VALUES (7)");
    EXPECT_FAILURE(-COAX_ESQL, "23502", db, "INSERT INTO child VALUES (NULL)");
    EXPECT_FAILURE(-COAX_ESQL, "23514", db, "INSERT INTO child VALUES (0)");

    /* The same key twice in a row, and then counters that must not be the last statement's. */
    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "INSERT INTO parent DEFAULT VALUES"));
    CHECK(result.insert_id == 1 && result.affected == 1);
    CHECK_EQ(
        0, co_await coax_sql_query(db, &result, "INSERT INTO child VALUES (last_insert_rowid())"));
    CHECK(result.insert_id == 1 && result.affected == 1);
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "INSERT OR IGNORE INTO parent VALUES (1)"));
    CHECK(result.insert_id == 0 && result.affected == 0);
    EXPECT_FAILURE(-COAX_ESQL_UNIQUE, "23505", db, "INSERT INTO parent VALUES (1)");
    co_await coax_sql_close(db);
}

static co_async void statements_are_cached_within_a_bound(void) {
    coax_sql *db = co_await open_pool("sqlite::memory:", 1), *session = co_await acquire(db);
    for (int i = 0; i < 200; i++) {
        char text[32];
        sprintf(text, "SELECT %d", i);
        EXPECT(text + strlen("SELECT "), session, text);
        EXPECT("7", session, "SELECT $1", 7);
    }
    int count = 0, most_runs = 0;
    for (sqlite3_stmt *s = NULL; (s = sqlite3_next_stmt(coax_sql_native(session), s)); count++)
        if (!strcmp(sqlite3_sql(s), "SELECT ? "))
            most_runs = sqlite3_stmt_status(s, SQLITE_STMTSTATUS_RUN, 0);
    CHECK_EQ(64, count);
    CHECK_EQ(200, most_runs);
    co_await coax_sql_close(session);
    co_await coax_sql_close(db);
}

static co_async void memory_is_one_lasting_database(void) {
    coax_sql *db = co_await open_pool("sqlite::memory:", 10);
    coax_sql *other = co_await open_pool("sqlite://:memory:", 10);
    EXEC(db, "CREATE TABLE t (i)");
    co_scope {
        for (int i = 0; i < 20; i++) co_spawn exec(db, "INSERT INTO t VALUES (1)");
    }
    coax_sql *session = co_await acquire(db);
    EXEC(session, "PRAGMA foreign_keys = OFF");
    EXEC(session, "CREATE TEMP TABLE t (i)");
    co_await coax_sql_close(session);
    co_await expect_timeout(db, ENDLESS "INSERT INTO t SELECT i FROM n WHERE i % 1000 = 0");
    EXPECT("20|1", db, "SELECT count(*), (SELECT * FROM pragma_foreign_keys) FROM t");
    EXPECT_FAILURE(-COAX_ESQL, "42000", other, "SELECT * FROM t");
    co_await coax_sql_close(other);
    co_await coax_sql_close(db);
    CHECK_EQ(-1, access(":memory:", F_OK));
}

/* Reading first is what makes a deferred transaction fail when it comes to write. */
static co_async void add_one(coax_sql *db) {
    coax_sql *transaction = co_await begin(db);
    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(transaction, &result, "SELECT n FROM counter"));
    EXEC(transaction, "UPDATE counter SET n = $1", coax_sql_int(result.rows[0], 0) + 1);
    coax_sql_result_free(&result);
    CHECK_EQ(0, co_await coax_sql_commit(transaction, NULL));
    co_await coax_sql_close(transaction);
    EXEC(db, "UPDATE counter SET n = n + 1");
}

static co_async void count_to_forty(void) {
    coax_sql *db = co_await open_pool(url, 10);
    co_scope {
        for (int i = 0; i < 20; i++) co_spawn add_one(db);
    }
    co_await coax_sql_close(db);
}

static void *count_on_own_loop(void *unused) {
    CHECK_EQ(0, coax_run(co_task(count_to_forty())));
    return unused;
}

/* With one thread, a writer that waited there for the lock would keep it from the lock's holder. */
static co_async void concurrent_writers(void) {
    coax_sql *db = co_await open_pool(url, 1);
    EXEC(db, "CREATE TABLE counter AS SELECT 0 AS n");
    CHECK_EQ(0, coax_set_blocking_threads(1));
    pthread_t thread;
    CHECK_EQ(0, pthread_create(&thread, NULL, count_on_own_loop, NULL));
    co_scope {
        co_spawn count_to_forty();
        co_spawn count_to_forty();
    }
    CHECK_EQ(0, pthread_join(thread, NULL));
    CHECK_EQ(0, coax_set_blocking_threads(512));
    EXPECT("120", db, "SELECT n FROM counter");
    co_await coax_sql_close(db);
}

static co_async void waiting_for_a_lock(void) {
    coax_sql *db = co_await open_pool(url, 3);
    coax_sql *transaction = co_await begin(db);
    EXEC(transaction, "UPDATE counter SET n = 0");
    co_await expect_timeout(db, "UPDATE counter SET n = -1");
    EXPECT("120", db, "SELECT n FROM counter");
    co_await coax_sql_close(transaction);

    sqlite3 *stranger;
    CHECK_EQ(0, sqlite3_open(path, &stranger));
    sqlite3_busy_timeout(stranger, 60000);
    co_offload { CHECK_EQ(0, sqlite3_exec(stranger, "BEGIN IMMEDIATE", NULL, NULL, NULL)); }
    co_await expect_timeout(db, "UPDATE counter SET n = -1");
    co_scope {
        co_spawn exec(db, "UPDATE counter SET n = n + 1");
        CHECK_EQ(0, co_await coax_sleep(20 * MS));
        CHECK_EQ(0, sqlite3_close(stranger));
    }
    EXPECT("121", db, "SELECT n FROM counter");

    coax_sql *session = co_await acquire(db);
    EXEC(session, "BEGIN");
    EXPECT("121", session, "SELECT n FROM counter");
    EXEC(db, "UPDATE counter SET n = 0");
    EXPECT_FAILURE(-COAX_ESQL_RETRY, "40001", session, "UPDATE counter SET n = 1");
    co_await coax_sql_close(session);
    co_await coax_sql_close(db);
}

static co_async void endless_statements(void) {
    coax_sql *db = co_await open_pool(url, 1);
    co_await expect_timeout(db, ENDLESS "SELECT max(i) FROM n");
    int rows = 0, status;
    /* These would take minutes to fill a batch. */
    co_for (coax_sql_row row,
            coax_sql_rows(db, NULL, ENDLESS "SELECT i FROM n WHERE i % $1 = 0", 200000), &status) {
        CHECK_EQ(200000, coax_sql_int(row, 0));
        if (++rows) break;
    }
    CHECK(rows == 1 && status == 0);
    EXPECT("0", db, "SELECT n FROM counter");
    co_await coax_sql_close(db);
}

int main(void) {
    char folder[] = "sqlite-XXXXXX";
    CHECK(mkdtemp(folder) && !chdir(folder));
    RUN(settings_and_paths());
    RUN(placeholders_and_errors());
    RUN(statements_are_cached_within_a_bound());
    RUN(memory_is_one_lasting_database());
    RUN(concurrent_writers());
    RUN(waiting_for_a_lock());
    RUN(endless_statements());
    /* This fails if a connection is left open, with its log. */
    CHECK(!unlink(path) && !chdir("..") && !rmdir(folder));
}
