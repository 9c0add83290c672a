/* What is particular to MySQL; tests/sql has the rest. test_mysql.py starts the server.
 *
 *     mysql all URL     runs the checks
 *     mysql open URL    prints the connection's cipher, or why there is no connection */
#include "sqlite/queries.h"

#include <math.h>
#include <mysql.h>
#include <openssl/err.h>

static const char *url;

static co_async int64_t number(coax_sql *db, const char *sql) {
    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(db, &result, sql));
    co_defer coax_sql_result_free(&result);
    return coax_sql_int(result.rows[0], result.rows[0].columns - 1);
}

static co_async void placeholders(void) {
    coax_sql *db = co_await open_pool(url, 1), *session = co_await acquire(db);
    EXPECT("b|a|b", session, "SELECT $2, $1, $2;", "a", "b");
    EXPECT("$2'?|$3'|$4\"|x", session, "SELECT '$2''?', '$3\\'', \"$4\\\"\", $1 `$5\\`", "x");
    EXPECT("1|2", session, "SELECT /* $3 ' */ $1, # $4 \"\r\n $2 -- $5 ?", 1, 2);
    EXPECT("3|2", session, "SELECT $1--$2 /*! , $2 */", 1, 2);
    EXPECT("1|2|NULL|3", session,
           "SELECT a$1, t.$2, @$3, $1 FROM (SELECT 1 a$1, 2 `$2`) t LIMIT $1", 3);
    EXPECT("'); DROP TABLE t; -- \\", session, "SELECT $1", "'); DROP TABLE t; -- \\");
    EXPECT_FAILURE(-EINVAL, "42601", session, "SELECT ?, $1", 1);
    EXPECT_FAILURE(-EINVAL, "42601", session, "SELECT $0, $1", 1);
    EXPECT_FAILURE(-EINVAL, "07001", session, "SELECT $1");
    EXPECT_FAILURE(-EINVAL, "07001", session, "SELECT $99999999999999999999", 1);
    EXPECT_FAILURE(-EINVAL, "42601", session, "SELECT 1; SELECT 2");
    EXPECT_FAILURE(-EINVAL, "42601", session, "SELECT $1; SELECT 2", 1);
    EXPECT_FAILURE(-COAX_ESQL, "22003", session, "SELECT $1", INFINITY);
    EXEC(session, "SET sql_mode = 'NO_BACKSLASH_ESCAPES'");
    EXPECT("\\|1", session, "SELECT '\\', $1", 1);
    co_await coax_sql_close(session);
    co_await coax_sql_close(db);
}

static co_async void statements_are_cached_within_a_bound(void) {
    coax_sql *db = co_await open_pool(url, 1), *session = co_await acquire(db);
    for (int i = 0; i < 100; i++) {
        char text[32];
        sprintf(text, "SELECT $1 + %d", i);
        EXPECT("0", session, text, -i);
        EXPECT("7", session, "SELECT $1", 7);
    }
    CHECK_EQ(101, co_await number(session, "SHOW SESSION STATUS LIKE 'Com_stmt_prepare'"));
    CHECK_EQ(101 - 64, co_await number(session, "SHOW SESSION STATUS LIKE 'Com_stmt_close'"));

    EXEC(session, "CREATE OR REPLACE TABLE t AS SELECT 1 AS a");
    EXPECT("1", session, "SELECT * FROM t LIMIT $1", 1);
    EXEC(session, "ALTER TABLE t CHANGE a b TEXT, ADD c INT DEFAULT 2");
    for (int i = 0; i < 2; i++) {
        coax_sql_result result;
        CHECK_EQ(0, co_await coax_sql_query(session, &result, "SELECT * FROM t LIMIT $1", 1));
        CHECK_TEXT("b", result.rows[0].names[0]);
        CHECK_EQ(COAX_SQL_TEXT, result.rows[0].values[0].type);
        CHECK_EQ(2, coax_sql_int(result.rows[0], 1));
        coax_sql_result_free(&result);
    }
    co_await coax_sql_close(session);
    co_await coax_sql_close(db);
}

/* A statement with values takes the binary protocol, and one without the textual one. */
static co_async void types_in_both_protocols(void) {
    coax_sql *db = co_await open_pool(url, 1);
    EXEC(db, "CREATE OR REPLACE TABLE t (a BIGINT, b BIGINT UNSIGNED, c BIT(9), d FLOAT, e DOUBLE,"
             " f DECIMAL(30, 2), g DATETIME(3), h TEXT, i BLOB, j INT, k BOOL, l TIME)");
    EXEC(db, "INSERT INTO t VALUES ($1, ~0, 257, 1.1, $2, $3, $4, $5, 'x', NULL, TRUE, '-25:00')",
         INT64_MIN, 0.1, "12345678901234567890.12", "2024-02-29 01:02:03.040", "é😀");
    for (size_t count = 0; count < 2; count++) {
        const char *sql = count ? "SELECT * FROM t LIMIT $1" : "SELECT * FROM t";
        coax_sql_value one = coax_sql_value_of(1);
        co_await expect(__LINE__, 0,
                        "-9223372036854775808|18446744073709551615|257|1.1|0.1|"
                        "12345678901234567890.12|2024-02-29 01:02:03.040|é😀|x|NULL|1|-25:00:00",
                        db, sql, &one, count);
        coax_sql_result result;
        CHECK_EQ(0, co_await coax_sql_query_values(db, &result, sql, &one, count));
        for (size_t i = 0; i < 12; i++)
            CHECK_EQ("ITIRRTTTBNIT"[i], "NIRTB"[result.rows[0].values[i].type]);
        CHECK(coax_sql_real(result.rows[0], 3) == 1.1);
        coax_sql_result_free(&result);
    }
    EXPECT("2", db, "SELECT char_length(h) FROM t");
    co_await coax_sql_close(db);
}

static co_async void echo_bytes(coax_sql *db, size_t size) {
    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT $1", coax_sql_bytes(pattern(), size)));
    CHECK_EQ(size, result.rows[0].values[0].size);
    CHECK(is_pattern(result.rows[0].values[0].data, 0, size));
    coax_sql_result_free(&result);
}

static co_async void reply_sizes(void) {
    coax_sql *db = co_await open_pool(url, 1);
    for (size_t size = 250; size < 260; size++) co_await echo_bytes(db, size);
    for (size_t near = 8 * KIB; near <= 32 * KIB; near += 8 * KIB)
        for (size_t size = near - 64; size <= near; size++) co_await echo_bytes(db, size);
    co_await echo_bytes(db, 6 * MIB);
    co_await coax_sql_close(db);
}

/* The server's own defaults are all the wrong way round. */
static co_async void too_large_a_value(void) {
    coax_sql *db = co_await open_pool(url, 1);
    size_t size = 3 * (size_t) co_await number(db, "SELECT @@max_allowed_packet");
    char *bytes = calloc(1, size);
    coax_sql_result result;
    CHECK_EQ(-ECONNRESET,
             co_await coax_sql_query(db, &result, "SELECT $1", coax_sql_bytes(bytes, size)));
    CHECK(strstr(result.error.message, "max_allowed_packet"));
    free(bytes);
    co_await coax_sql_close(db);
}

static co_async void safe_settings(void) {
    coax_sql *db = co_await open_pool(url, 1);
    EXEC(db, "CREATE OR REPLACE TABLE t (a VARCHAR(2))");
    for (int round = 0; round < 2; round++) {
        EXPECT_FAILURE(-COAX_ESQL, "22001", db, "INSERT INTO t VALUES ($1)", "long");
        EXPECT("1|utf8mb4|coax|NULL", db,
               "SELECT @@autocommit + 0, @@character_set_results, database(), @left");
        coax_sql *session = co_await acquire(db);
        EXEC(session, "SET NAMES latin1, sql_mode = '', autocommit = 0, @left = 1");
        if (round) EXEC(session, "USE mysql");
        co_await coax_sql_close(session);
    }
    EXPECT("coax", db, "SELECT database()");
    EXPECT_FAILURE(-COAX_ESQL, "HY000", db, "LOAD DATA LOCAL INFILE '/dev/null' INTO TABLE t");
    co_await coax_sql_close(db);
}

static co_async void procedures_and_late_errors(void) {
    coax_sql *db = co_await open_pool(url, 1);
    EXEC(db, "CREATE OR REPLACE PROCEDURE p(n INT) BEGIN SELECT n; IF n = 2 THEN SELECT 1, 2;"
             " END IF; IF n = 3 THEN SIGNAL SQLSTATE '45000'; END IF; END");
    EXPECT("1", db, "CALL p(1)");
    EXPECT_FAILURE(-COAX_ESQL, "0A000", db, "CALL p(2)");
    EXPECT_FAILURE(-COAX_ESQL, "45000", db, "CALL p(3)");
    coax_sql *session = co_await acquire(db);
    for (int round = 0; round < 2; round++) {
        EXPECT("1", session, "CALL p($1)", 1);
        EXPECT_FAILURE(-COAX_ESQL, "0A000", session, "CALL p($1)", 2);
        EXPECT_FAILURE(-COAX_ESQL, "45000", session, "CALL p($1)", 3);
        EXPECT_FAILURE(-COAX_ESQL, "22003", session, "SELECT $1 - seq FROM seq_1_to_9", 5);
        EXPECT_FAILURE(-COAX_ESQL, "22003", session, "SELECT 5 - seq FROM seq_1_to_9");
    }
    co_await coax_sql_close(session);
    co_await coax_sql_close(db);
}

static co_async void read_one_row(coax_sql *db, const char *sql) {
    int status, rows = 0;
    co_for (coax_sql_row row, coax_sql_rows(db, NULL, sql, 1), &status) {
        CHECK_EQ(1, coax_sql_int(row, 0));
        if (++rows) break;
    }
    CHECK(rows == 1 && status == 0);
}

static co_async void cancelling_stops_the_server(void) {
    coax_sql *db = co_await open_pool(url, 1);
    int64_t id = co_await number(db, "SELECT connection_id()");
    co_await expect_timeout(db, "SELECT sleep(1000)");
    EXPECT("0", db, "SELECT sleep(0.02)");
    co_await read_one_row(db, "SELECT seq FROM seq_1_to_100000000000 WHERE seq >= $1");
    CHECK_EQ(id, co_await number(db, "SELECT connection_id()"));

    EXEC(db, "CREATE OR REPLACE TABLE t (a INT)");
    coax_sql *transaction = co_await begin(db);
    co_await read_one_row(transaction,
                          "INSERT INTO t SELECT seq * $1 FROM seq_1_to_20000 RETURNING a");
    co_await read_one_row(transaction, "SELECT seq FROM seq_1_to_100000000000 WHERE seq >= $1");
    CHECK_EQ(0, co_await coax_sql_commit(transaction, NULL));
    co_await coax_sql_close(transaction);
    EXPECT("20000", db, "SELECT count(*) FROM t");

    co_await expect_timeout(db, "SELECT sleep(1000)");
    co_await coax_sql_close(db);
    db = co_await open_pool(url, 1);
    EXPECT("", db, "SELECT id FROM information_schema.processlist WHERE state = 'User sleep'");
    co_await coax_sql_close(db);
}

static co_async void native_calls(void) {
    coax_sql *db = co_await open_pool(url, 1), *session = co_await acquire(db);
    MYSQL *handle = coax_sql_native(session);
    co_offload { CHECK_EQ(0, mysql_query(handle, "SET @x = sleep(0.03) + 7")); }
    co_await expect_timeout(session, "SELECT sleep(1000)");
    EXPECT("7", session, "SELECT @x");
    co_await coax_sql_close(session);
    co_await coax_sql_close(db);
}

/* A connection that is lost, or any other use of OpenSSL, must not harm the process or a neighbour.
 */
static co_async void broken_neighbour(void) {
    struct sigaction action;
    CHECK(!sigaction(SIGPIPE, NULL, &action) && action.sa_handler == SIG_DFL);
    coax_sql *db = co_await open_pool(url, 2), *session = co_await acquire(db);
    CHECK_EQ(0, shutdown(mysql_get_socket(coax_sql_native(session)), SHUT_WR));
    EXPECT_FAILURE(-ECONNRESET, "08006", session, "SELECT 1");
    co_await coax_sql_close(session);
    EXPECT("0", db, "SELECT sleep(0.001)");
    ERR_raise(ERR_LIB_SSL, ERR_R_INTERNAL_ERROR);
    EXPECT("0", db, "SELECT sleep(0.001)");
    EXPECT_FAILURE(-ECONNRESET, "70100", db, "KILL connection_id()");
    EXPECT("1", db, "SELECT 1");
    co_await coax_sql_close(db);
}

static co_async void print_cipher(void) {
    coax_sql *db;
    coax_sql_error error;
    int status;
    /* The timeout is only noticed if the loop runs. */
    const char *limit = getenv("TIMEOUT_MS");
    co_timeout (limit ? strtol(limit, NULL, 10) * MS : COAX_NEVER) {
        status = co_await coax_sql_open(&db, url, NULL, &error);
    }
    if (status) {
        printf("%s: %s\n", strerrorname_np(-status), error.message);
        return;
    }
    coax_sql *session = co_await acquire(db);
    puts(mysql_get_ssl_cipher(coax_sql_native(session)) ? "encrypted" : "plain");
    co_await coax_sql_close(session);
    co_await coax_sql_close(db);
}

int main(int argc, char **argv) {
    CHECK_EQ(3, argc);
    url = argv[2];
    if (!strcmp(argv[1], "open")) return coax_run(co_task(print_cipher()));
    RUN(placeholders());
    RUN(statements_are_cached_within_a_bound());
    RUN(types_in_both_protocols());
    RUN(reply_sizes());
    RUN(too_large_a_value());
    RUN(safe_settings());
    RUN(procedures_and_late_errors());
    RUN(cancelling_stops_the_server());
    RUN(native_calls());
    RUN(broken_neighbour());
}
