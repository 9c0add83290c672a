/* Rows as a generator. */
#include "support.h"

static long peak_kilobytes(void) {
    char line[100];
    long peak = 0;
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmHWM:", 6) == 0) peak = strtol(line + 6, NULL, 10);
    fclose(status);
    CHECK(peak > 0);
    return peak;
}

TEST(measured, a_million_rows_take_constant_memory) {
    coax_sql *db = co_await open_pool(0);
    co_defer co_await coax_sql_close(db);
    long count = 0, early_peak = 0;
    int status;
    co_for (coax_sql_row row, coax_sql_rows(db, NULL, million_query()), &status) {
        CHECK_EQ(++count, coax_sql_int(row, 0));
        if (count == 20000) early_peak = peak_kilobytes();
        if (count == 30000) co_await coax_sleep(200 * COAX_MILLISECOND); /* the server gets ahead */
    }
    CHECK(status == 0 && count == 1000000);
    CHECK(peak_kilobytes() - early_peak < 1024);
}

static co_async void take_three(coax_sql *db, const char *sql) {
    int count = 0, status;
    co_for (coax_sql_row row, coax_sql_rows(db, NULL, sql), &status) {
        CHECK_EQ(++count, coax_sql_int(row, 0));
        if (count == 3) break;
    }
    CHECK(status == 0 && count == 3);
}

TEST(all, a_stream_left_early_frees_its_connection) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await take_three(db, million_query());
    co_await check_clean(db);
}

TEST(all, a_stream_left_early_keeps_its_transaction) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    for (int id = 1; id <= 30; id++) RUN(transaction, "INSERT INTO t VALUES ($1, 0)", id);
    co_await take_three(transaction, "SELECT c.id FROM t a, t b, t c ORDER BY a.id, b.id, c.id");
    RUN(transaction, "INSERT INTO t VALUES (0, 0)");
    CHECK_EQ(0, co_await coax_sql_commit(transaction, NULL));
    CHECK_EQ(31, RUN(db, "SELECT count(*) FROM t"));
}

static co_async void insert_and_leave(coax_sql *db, const char *before, const char *after) {
    char sql[400];
    snprintf(sql, sizeof sql, "%sINSERT INTO t (id) %s LIMIT 30000 RETURNING id, '%0100d (old)'%s",
             before,
             pick("WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c",
                  million_query(), million_query()),
             0, after);
    coax_sql *other = co_await open_pool(1);
    co_defer co_await coax_sql_close(other);
    co_await make_table(other);
    int status;
    co_for (coax_sql_row row, coax_sql_rows(db, NULL, sql), &status) {
        CHECK_EQ(1, coax_sql_int(row, 0));
        CHECK_EQ(30000, RUN(other, "SELECT count(*) FROM t"));
        break;
    }
    CHECK_EQ(0, status);
    CHECK_EQ(30000, RUN(db, "SELECT count(*) FROM t"));
}

TEST(all, a_write_is_committed_before_its_first_row) {
    coax_sql *db = co_await open_pool(0);
    co_defer co_await coax_sql_close(db);
    co_await insert_and_leave(db, "/* select */ ", "");
    coax_sql *session = co_await acquire(db);
    co_defer co_await coax_sql_close(session);
    co_await insert_and_leave(session, pick("WITH unused AS (SELECT 1) ", "WITH added AS (", ""),
                              pick("", ") SELECT * FROM added", ""));
}

TEST(all, a_read_that_quotes_a_write_is_still_streamed) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await take_three(
        db, pick("WITH RECURSIVE c(n, [delete]) AS (SELECT 1, 'it''s an update' UNION ALL "
                 "SELECT n + 1, 0 FROM c) SELECT n, n AS share, 1 merge FROM c -- no insert",
                 "WITH w(\"delete\") AS (SELECT E'it''s \\' update', $a$ $$ insert $a$) /* /* */ "
                 "merge */ SELECT generate_series(1, 1000000000000), 1 AS update FROM w",
                 "WITH w(`delete`) AS (SELECT 'it\\'s an update') SELECT seq, INSERT('a', 1, 1, "
                 "'b') share FROM "
                 "seq_1_to_1000000000000 # no insert"));
    co_await check_clean(db);
}

TEST(all, a_stream_has_its_connection_to_itself) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    coax_sql *session = co_await acquire(db);
    co_defer co_await coax_sql_close(session);
    int count = 0, status;
    co_for (coax_sql_row row, coax_sql_rows(session, NULL, "SELECT $1 AS word", "hi"), &status) {
        CHECK_EQ(-EBUSY, co_await coax_sql_query(session, NULL, "SELECT 1"));
        CHECK_EQ(2, RUN(db, "SELECT 2"));
        CHECK_TEXT("hi", coax_sql_text(row, coax_sql_column(row, "word")));
        count++;
    }
    CHECK(status == 0 && count == 1);
    CHECK_EQ(3, RUN(session, "SELECT 3"));
}

TEST(all, a_stream_that_fails_midway_says_why) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    const char *sql = pick("WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) "
                           "SELECT abs(-9223372036854770000 - n) FROM c",
                           "SELECT 9223372036854770000 + generate_series(1, 10000)",
                           "SELECT 9223372036854770000 + CAST(seq AS SIGNED) FROM seq_1_to_10000");
    coax_sql_error error;
    int count = 0, status;
    co_for (coax_sql_row row, coax_sql_rows(db, &error, sql), &status) count += row.columns;
    CHECK(status == -COAX_ESQL && count > 0 && count <= 5807);
    CHECK_HAS(error.message, pick("overflow", "out of range", "out of range"));
    co_await check_clean(db);
}
