#include "support.h"

#include <unistd.h>

const char *url;
coax_sql_dialect dialect;

static struct test {
    const char *group, *name;
    test_function *run;
} tests[128];
static size_t test_count;

void add_test(const char *group, const char *name, test_function *run) {
    CHECK(test_count < sizeof tests / sizeof *tests);
    tests[test_count++] = (struct test){group, name, run};
}

const char *pick(const char *sqlite, const char *postgres, const char *mysql) {
    return dialect == COAX_SQL_SQLITE ? sqlite : dialect == COAX_SQL_POSTGRES ? postgres : mysql;
}

const char *endless_query(void) {
    return pick("WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n FROM c) SELECT max(n) FROM c",
                "SELECT pg_sleep(1000)", "SELECT SLEEP(1000)");
}

const char *million_query(void) {
    return pick("WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 1000000) "
                "SELECT n FROM c",
                "SELECT generate_series(1, 1000000)", "SELECT seq FROM seq_1_to_1000000");
}

static void check_done(int status, const coax_sql_error *error, const char *file, int line) {
    check_text("", error->message, "the error", file, line);
    check_equal(0, status, "the status", file, line);
}

co_async coax_sql *open_with(coax_sql_options options) {
    coax_sql *pool;
    coax_sql_error error;
    check_done(co_await coax_sql_open(&pool, url, &options, &error), &error, __FILE__, __LINE__);
    CHECK_EQ(dialect, coax_sql_dialect_of(pool));
    return pool;
}

co_async coax_sql *open_pool(size_t connections) {
    return co_await open_with((coax_sql_options){.connections_max = connections});
}

co_async coax_sql *begin(coax_sql *db) {
    coax_sql *transaction;
    coax_sql_error error;
    check_done(co_await coax_sql_begin(db, &transaction, &error), &error, __FILE__, __LINE__);
    return transaction;
}

co_async coax_sql *acquire(coax_sql *pool) {
    coax_sql *session;
    coax_sql_error error;
    check_done(co_await coax_sql_acquire(pool, &session, &error), &error, __FILE__, __LINE__);
    return session;
}

co_async int64_t number_from(const char *file, int line, coax_sql *db, const char *sql,
                             const coax_sql_value *values, size_t count) {
    coax_sql_result result;
    int status = co_await coax_sql_query_values(db, &result, sql, values, count);
    check_done(status, &result.error, file, line);
    co_defer coax_sql_result_free(&result);
    return result.count ? coax_sql_int(result.rows[0], 0) : result.affected;
}

co_async void make_table(coax_sql *db) {
    RUN(db, "DROP TABLE IF EXISTS t");
    RUN(db, "CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT)");
}

co_async void tell_server(const char *command) {
    char done;
    printf("server %s\n", command);
    fflush(stdout);
    CHECK(co_await coax_wait_descriptor(STDIN_FILENO, COAX_READABLE) > 0);
    CHECK_EQ(1, read(STDIN_FILENO, &done, 1));
}

co_async void check_clean(coax_sql *pool) {
    static int question;
    question++;
    CHECK_EQ(question, RUN(pool, "SELECT $1", question));
    if (dialect == COAX_SQL_SQLITE) {
        co_await coax_sql_close(co_await begin(pool)); /* refused inside a transaction */
    } else if (dialect == COAX_SQL_POSTGRES) {
        int64_t transaction = RUN(pool, "SELECT txid_current()");
        CHECK(transaction != RUN(pool, "SELECT txid_current()"));
    } else {
        CHECK_EQ(0, RUN(pool, "SELECT @@in_transaction"));
    }
}

co_async void await_endless_queries(coax_sql *db, int count) {
    const char *sql =
        pick(NULL, "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query = $1",
             "SELECT count(*) FROM information_schema.processlist WHERE info = $1");
    while (RUN(db, sql, endless_query()) != count)
        CHECK_EQ(0, co_await coax_sleep(5 * COAX_MILLISECOND));
}

co_async int main(int argc, char **argv) {
    if (argc != 3) {
        for (size_t i = 0; i < test_count; i++) printf("%s %s\n", tests[i].group, tests[i].name);
        return 0;
    }
    url = argv[2];
    dialect = *url == 's' ? COAX_SQL_SQLITE : *url == 'p' ? COAX_SQL_POSTGRES : COAX_SQL_MYSQL;
    for (size_t i = 0; i < test_count; i++) {
        if (strcmp(tests[i].name, argv[1]) != 0) continue;
        co_await tests[i].run();
        return 0;
    }
    return -ENOENT;
}
