/* Values, results and errors. */
#include "support.h"

#include "clients/sql/numbers.h"

#include <float.h>
#include <math.h>
#include <unistd.h>

static co_async void make_typed_table(coax_sql *db) {
    RUN(db, "DROP TABLE IF EXISTS v");
    RUN(db, pick("CREATE TABLE v (i BIGINT, r DOUBLE, t TEXT, b BLOB)",
                 "CREATE TABLE v (i BIGINT, r DOUBLE PRECISION, t TEXT, b BYTEA)",
                 "CREATE TABLE v (i BIGINT, r DOUBLE, t LONGTEXT, b LONGBLOB)"));
}

static co_async void check_round_trip(coax_sql *db, int64_t integer, double real, const char *text,
                                      const char *bytes, size_t size) {
    RUN(db, "DELETE FROM v");
    CHECK_EQ(1, RUN(db, "INSERT INTO v VALUES ($1, $2, $3, $4)", integer, real, text,
                    coax_sql_bytes(bytes, size)));
    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT * FROM v"));
    co_defer coax_sql_result_free(&result);
    CHECK_EQ(1, result.count);
    coax_sql_row row = result.rows[0];
    for (size_t i = 0; i < 4; i++) CHECK_EQ(COAX_SQL_INTEGER + i, row.values[i].type);
    CHECK_EQ(integer, coax_sql_int(row, 0));
    CHECK_EQ(integer, strtoll(coax_sql_text(row, 0), NULL, 10));
    CHECK(real == coax_sql_real(row, 1));
    CHECK(real == strtod(coax_sql_text(row, 1), NULL));
    CHECK_TEXT(text, coax_sql_text(row, coax_sql_column(row, "t")));
    size_t stored_size;
    const void *stored = coax_sql_blob(row, 3, &stored_size);
    CHECK_EQ(size, stored_size);
    CHECK(stored && (!size || memcmp(stored, bytes, size) == 0));
}

TEST(all, values_come_back_the_same) {
    coax_sql *db = co_await open_pool(0);
    co_defer co_await coax_sql_close(db);
    co_await make_typed_table(db);
    co_await check_round_trip(db, 0, 0, "", NULL, 0);
    co_await check_round_trip(db, INT64_MIN, 0.1 + 0.2, "'); DROP TABLE v; -- $1 \\", "\0\xff'", 3);
    co_await check_round_trip(db, INT64_MAX, -DBL_MAX, "Zoë 🦀\r\n ", "\\x00", 4);

    enum { LARGE = 3 << 20 };
    char *large = calloc(LARGE + 1, 1);
    co_defer free(large);
    for (int i = 0; i < LARGE; i++) large[i] = 'a' + i % 23;
    co_await check_round_trip(db, 1, DBL_MIN, large, large, LARGE);
}

static void check_real_text(double real) {
    char expected[SQL_NUMBER_SIZE], text[SQL_NUMBER_SIZE];
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(expected, sizeof expected, "%.*g", digits, real);
        if (strtod(expected, NULL) == real) break;
    }
    CHECK_EQ(strlen(expected), coax__sql_format_real(text, real));
    CHECK_TEXT(expected, text);
}

TEST(alone, a_real_is_written_as_printf_would) {
    const double edges[] = {0,        -0.0, 1e-4, 9.9e-5, 1.23456789012345e-4,
                            1e15 - 1, 1e15, 0.3,  NAN,    999999999999999.9,
                            INFINITY};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++) check_real_text(edges[i]);
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        double real = (double)(seed >> (8 + i % 53));
        for (int places = i % 23; places; places--) real /= 10;
        check_real_text(i % 2 ? real : -real);
        char decimal[40];
        snprintf(decimal, sizeof decimal, "%llue-%d", (unsigned long long)(seed >> (8 + i % 53)),
                 i % 23);
        check_real_text(strtod(decimal, NULL));
    }
}

TEST(all, nulls_and_conversions) {
    coax_sql *db = co_await open_pool(0);
    co_defer co_await coax_sql_close(db);
    co_await make_typed_table(db);
    const char *no_text = NULL;
    RUN(db, "INSERT INTO v VALUES ($1, $2, $3, $4)", (coax_sql_value){0}, NULL, no_text, NULL);
    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT *, 1 = 1, '12.5', $1, $2 FROM v", 1e30,
                                        ((coax_view){"abc", 2})));
    co_defer coax_sql_result_free(&result);
    coax_sql_row row = result.rows[0];
    for (size_t i = 0; i < 4; i++)
        CHECK(coax_sql_is_null(row, i) && !coax_sql_text(row, i) && !coax_sql_int(row, i));
    CHECK_TEXT("1", coax_sql_text(row, 4));
    CHECK(coax_sql_int(row, 5) == 12 && coax_sql_real(row, 5) == 12.5);
    CHECK_EQ(INT64_MAX, coax_sql_int(row, 6));
    CHECK_TEXT("ab", coax_sql_text(row, 7));
    CHECK(coax_sql_is_null(row, coax_sql_column(row, "missing")));
}

TEST(all, placeholders_and_counts) {
    coax_sql *db = co_await open_pool(0);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql_value values[200];
    char sql[2000] = "INSERT INTO t VALUES ";
    for (int i = 0; i < 200; i++) {
        values[i] = coax_sql_value_of(i);
        sprintf(strchr(sql, 0), "%s($%d, 0)", i ? "," : "", i + 1);
    }
    CHECK_EQ(200, co_await number_from(__FILE__, __LINE__, db, sql, values, 200));
    CHECK_EQ(3, RUN(db, "UPDATE t SET n = 0 WHERE id < $2 OR id = $1 OR n = $1", 100, (short)2));
    CHECK_EQ(7,
             RUN(db,
                 "\xEF\xBB\xBF-- $3\r\nSELECT id /* $2 */ FROM t WHERE id = $1 AND '$2' <> '';\r\n",
                 7U));

    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT id FROM t ORDER BY id LIMIT $1", 150));
    CHECK(result.count == 150 && result.affected == 0 && coax_sql_int(result.rows[149], 0) == 149);
    coax_sql_result_free(&result);
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT id FROM t WHERE id < 0"));
    CHECK_EQ(0, result.count);
}

/* Returns what a query that fails writes to standard error. */
static co_async const char *log_of(coax_sql *db, coax_sql_result *result, const char *sql) {
    static char text[4096];
    FILE *log = tmpfile();
    int saved = dup(STDERR_FILENO);
    CHECK(log && dup2(fileno(log), STDERR_FILENO) >= 0);
    int status = co_await coax_sql_query(db, result, sql);
    CHECK(dup2(saved, STDERR_FILENO) >= 0 && close(saved) == 0 && status < 0);
    text[pread(fileno(log), text, sizeof text - 1, 0)] = '\0';
    fclose(log);
    return text;
}

TEST(all, a_message_that_nobody_asked_for_is_logged) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    RUN(db, "INSERT INTO t VALUES (1, 1)");
    const char *missing =
        dialect == COAX_SQL_MYSQL ? "SELECT * FROM `no\nwhere`" : "SELECT * FROM \"no\nwhere\"";
    const char *log = co_await log_of(db, NULL, missing);
    CHECK_HAS(log, "coax: SQL: ");
    CHECK_HAS(log, "no where");
    CHECK_TEXT("", co_await log_of(db, &(coax_sql_result){0}, missing));
    CHECK_TEXT("", co_await log_of(db, NULL, "INSERT INTO t VALUES (1, 1)"));
}

static int hooked_code, hooked_count;

static void hook(int code, const coax_sql_error *error) {
    CHECK(*error->message && strlen(error->sqlstate) == 5);
    hooked_code = code;
    hooked_count++;
}

TEST(all, errors_name_their_cause) {
    coax_sql *db = co_await open_with((coax_sql_options){.connections_max = 1, .on_error = hook});
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql_result result;
    CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, &result, "SELECT * FROM nowhere"));
    CHECK_HAS(result.error.message, "nowhere");
    if (dialect != COAX_SQL_SQLITE) CHECK_TEXT(pick(NULL, "42P01", "42S02"), result.error.sqlstate);

    CHECK_EQ(0, co_await coax_sql_query(db, &result, "INSERT INTO t VALUES (1, 1)"));
    CHECK(!*result.error.message && !*result.error.sqlstate);
    CHECK_EQ(-COAX_ESQL_UNIQUE, co_await coax_sql_query(db, NULL, "INSERT INTO t VALUES (1, 1)"));
    CHECK(hooked_code == -COAX_ESQL_UNIQUE && hooked_count == 2);

    const char *misuses[] = {
        "",       " -- nothing", "SELECT $1", "DELETE FROM t; DELETE FROM t", "/* x */ begin",
        "COMMIT", "SET x = 1"};
    for (size_t i = 0; i < sizeof misuses / sizeof *misuses; i++)
        CHECK_EQ(-EINVAL, co_await coax_sql_query(db, &result, misuses[i]));
    CHECK_HAS(result.error.message, "coax_sql_acquire");
    CHECK_EQ(-EINVAL, co_await coax_sql_query(db, &result, "DELETE FROM t; DELETE FROM t"));
    CHECK_HAS(result.error.message, "exactly one statement");
    CHECK_EQ(-EINVAL, co_await coax_sql_query(db, &result, "DELETE FROM t", 1));
    CHECK_EQ(-EINVAL, co_await coax_sql_query(db, &result, "SELECT $1", UINT64_MAX));
    CHECK_EQ(-EINVAL, co_await coax_sql_query(db, &result, "SELECT $1", (void *)db));
    CHECK_EQ(1, RUN(db, "SELECT count(*) FROM t"));
    co_await check_clean(db);
}

static co_async void ask_rightly_and_wrongly(coax_sql *db, int task) {
    for (int round = 0; round < 5; round++) {
        coax_sql_result result;
        char sql[64];
        snprintf(sql, sizeof sql, "SELECT * FROM absent_%d_", task);
        if (task % 10 == round) {
            CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, &result, sql));
            CHECK_HAS(result.error.message, strstr(sql, "absent"));
        }
        int status = co_await coax_sql_query(db, &result, "INSERT INTO t VALUES ($1, $1)", task);
        CHECK_EQ(round ? -COAX_ESQL_UNIQUE : 0, status);
        CHECK_EQ(task, RUN(db, "SELECT n FROM t WHERE id = $1", task));
    }
}

TEST(all, failing_neighbours_change_nothing) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    co_scope {
        for (int task = 0; task < 100; task++) co_spawn ask_rightly_and_wrongly(db, task);
    }
}

TEST(all, statements_survive_a_change_of_schema) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *other = co_await open_pool(1);
    co_defer co_await coax_sql_close(other);
    co_await make_table(other);
    RUN(other, "INSERT INTO t VALUES (1, 1)");
    for (size_t columns = 2; columns < 6; columns++) {
        coax_sql *asker = columns % 2 ? co_await begin(db) : db;
        coax_sql_result result;
        CHECK_EQ(0, co_await coax_sql_query(asker, &result, "SELECT * FROM t WHERE id = $1", 1));
        CHECK_EQ(columns, result.rows[0].columns);
        coax_sql_result_free(&result);
        if (asker != db) co_await coax_sql_close(asker);
        char alter[64];
        snprintf(alter, sizeof alter, "ALTER TABLE t ADD COLUMN c%zu INT", columns);
        RUN(other, alter);
    }
}

TEST(all, a_bad_url_is_refused_without_quoting_it) {
    const char *urls[] = {"",
                          "oracle://u:hunter2@h",
                          "postgres://u:hunter2@[::1/db",
                          "postgres://u:x@hunter2@127.0.0.1:1/db",
                          "postgres://u:hunter2/x@h/db",
                          "postgres://u:hunter2%zz@h/db"};
    for (size_t i = 0; i < sizeof urls / sizeof *urls; i++) {
        coax_sql *db;
        coax_sql_error error;
        CHECK_EQ(-EINVAL, co_await coax_sql_open(&db, urls[i], NULL, &error));
        CHECK(!db && strstr(error.message, "URL") && !strstr(error.message, "hunter2"));
    }
}

/* libpq reads in steps of 8 KiB, and TLS records hold 16. */
TEST(wire, replies_of_every_size_round_a_buffer_arrive) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    for (int edge = 8192; edge <= 5 * 8192; edge += 8192) {
        for (int size = edge - 120; size < edge + 8; size++) {
            coax_sql_result result;
            CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT repeat('x', $1)", size));
            CHECK_EQ(size, result.rows[0].values[0].size);
            coax_sql_result_free(&result);
        }
    }
}
