/* Transactions, savepoints and sessions. */
#include "support.h"

static co_async int insert_both(coax_sql *db, int first, int second) {
    coax_sql *transaction;
    co_try co_await coax_sql_begin(db, &transaction, NULL);
    co_defer co_await coax_sql_close(transaction);
    co_try co_await coax_sql_query(transaction, NULL, "INSERT INTO t VALUES ($1, 0)", first);
    co_try co_await coax_sql_query(transaction, NULL, "INSERT INTO t VALUES ($1, 0)", second);
    return co_await coax_sql_commit(transaction, NULL);
}

TEST(all, a_transaction_left_early_rolls_back) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    CHECK_EQ(0, co_await insert_both(db, 1, 2));
    CHECK_EQ(-COAX_ESQL_UNIQUE, co_await insert_both(db, 4, 2));
    coax_sql *transaction = co_await begin(db);
    RUN(transaction, "DELETE FROM t");
    co_await coax_sql_close(transaction);
    CHECK_EQ(3, RUN(db, "SELECT sum(id) FROM t"));
    co_await check_clean(db);
}

TEST(all, a_commit_frees_the_connection_and_ends_the_transaction) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    CHECK(coax_sql_native(transaction) && !coax_sql_native(db));
    CHECK_EQ(0, co_await coax_sql_commit(transaction, NULL));
    co_await check_clean(db);
    CHECK_EQ(-EINVAL, co_await coax_sql_query(transaction, NULL, "SELECT 1"));
    CHECK_EQ(-EINVAL, co_await coax_sql_commit(transaction, NULL));
    CHECK_EQ(-EINVAL, co_await coax_sql_commit(db, NULL));
}

TEST(all, an_ignored_failure_cannot_be_committed) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    const char *failures[] = {"INSERT INTO t VALUES (1, 0)", "COMMIT"};
    for (int i = 0; i < 2; i++) {
        coax_sql *transaction = co_await begin(db);
        co_defer co_await coax_sql_close(transaction);
        RUN(transaction, "INSERT INTO t VALUES (1, 0)");
        CHECK(co_await coax_sql_query(transaction, NULL, failures[i]) < 0);
        CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(transaction, NULL, "SELECT 1"));
        coax_sql_error error;
        CHECK_EQ(-COAX_ESQL, co_await coax_sql_commit(transaction, &error));
        CHECK_TEXT("25P02", error.sqlstate);
    }
    CHECK_EQ(0, RUN(db, "SELECT count(*) FROM t"));
}

TEST(all, savepoints_contain_failures) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql *outer = co_await begin(db);
    co_defer co_await coax_sql_close(outer);
    CHECK_EQ(0, co_await insert_both(outer, 1, 2));
    CHECK_EQ(-COAX_ESQL_UNIQUE, co_await insert_both(outer, 4, 2));
    coax_sql *inner = co_await begin(outer);
    CHECK_EQ(0, co_await insert_both(inner, 8, 16));
    co_await coax_sql_close(inner);
    CHECK_EQ(0, co_await insert_both(outer, 32, 64));
    CHECK_EQ(0, co_await coax_sql_commit(outer, NULL));
    CHECK_EQ(1 + 2 + 32 + 64, RUN(db, "SELECT sum(id) FROM t"));
}

static co_async void insert_one(coax_sql *db, int id) {
    RUN(db, "INSERT INTO t VALUES ($1, 0)", id);
}

TEST(all, tasks_take_turns_on_a_transaction) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    co_scope {
        for (int id = 0; id < 20; id++) co_spawn insert_one(transaction, id);
    }
    CHECK_EQ(0, RUN(db, "SELECT count(*) FROM t"));
    CHECK_EQ(0, co_await coax_sql_commit(transaction, NULL));
    CHECK_EQ(20, RUN(db, "SELECT count(*) FROM t"));
}

static co_async int try_statement(coax_sql *db, const char *sql, coax_sql_value value) {
    coax_sql_result result;
    int status = co_await coax_sql_query(db, &result, sql, value);
    coax_sql_result_free(&result);
    return status == -COAX_ESQL && strcmp(result.error.sqlstate, "25P02") == 0 ? -EALREADY : status;
}

TEST(all, a_failure_among_concurrent_writes_fails_the_rest_and_the_commit) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    const char *good = "INSERT INTO t VALUES ($1, 0)", *bad = "INSERT INTO nowhere VALUES ($1, 0)";
    for (int is_repeat = 0; is_repeat < 2; is_repeat++) {
        coax_sql *transaction = co_await begin(db);
        co_defer co_await coax_sql_close(transaction);
        int results[20], committed;
        coax_sql_error error;
        co_scope {
            for (int i = 0; i < 20; i++)
                results[i] = co_spawn try_statement(transaction, is_repeat || i < 10 ? good : bad,
                                                    coax_sql_value_of(i % 10));
            committed = co_spawn coax_sql_commit(transaction, &error);
        }
        for (int i = 0; i < 10; i++) CHECK_EQ(0, results[i]);
        CHECK_EQ(is_repeat ? -COAX_ESQL_UNIQUE : -COAX_ESQL, results[10]);
        for (int i = 11; i < 20; i++) CHECK_EQ(-EALREADY, results[i]);
        CHECK_EQ(-COAX_ESQL, committed);
    }
    CHECK_EQ(0, RUN(db, "SELECT count(*) FROM t"));
}

static co_async void increment(coax_sql *db) {
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    int64_t n = RUN(transaction,
                    dialect == COAX_SQL_SQLITE ? "SELECT n FROM t" : "SELECT n FROM t FOR UPDATE");
    RUN(transaction, "UPDATE t SET n = $1", n + 1);
    CHECK_EQ(0, co_await coax_sql_commit(transaction, NULL));
}

TEST(all, concurrent_transactions_lose_no_update) {
    coax_sql *db = co_await open_pool(4);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    co_await insert_one(db, 1);
    co_scope {
        for (int i = 0; i < 30; i++) co_spawn increment(db);
    }
    CHECK_EQ(30, RUN(db, "SELECT n FROM t"));
}

TEST(all, a_session_leaves_nothing_behind) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql *session = co_await acquire(db);
    CHECK_EQ(-COAX_ESQL_UNIQUE, co_await insert_both(session, 1, 1));
    CHECK_EQ(0, co_await insert_both(session, 1, 2));
    RUN(session, "CREATE TEMPORARY TABLE scratch (n INT)");
    RUN(session, "BEGIN");
    RUN(session, "DELETE FROM t");
    CHECK_EQ(0, RUN(session, "SELECT count(*) FROM scratch"));
    co_await coax_sql_close(session);
    CHECK_EQ(2, RUN(db, "SELECT count(*) FROM t"));
    CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, NULL, "SELECT * FROM scratch"));

    RUN(db, "CREATE TEMPORARY TABLE scratch (n INT)");
    CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, NULL, "SELECT * FROM scratch"));
}

static co_async int update_and_end(coax_sql *transaction, int id) {
    co_defer co_await coax_sql_close(transaction);
    return co_await coax_sql_query(transaction, NULL, "UPDATE t SET n = 1 WHERE id = $1", id);
}

TEST(server, a_deadlock_asks_for_a_retry) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    CHECK_EQ(0, co_await insert_both(db, 0, 1));
    coax_sql *transactions[2];
    for (int i = 0; i < 2; i++) {
        transactions[i] = co_await begin(db);
        RUN(transactions[i], "UPDATE t SET n = 2 WHERE id = $1", i);
    }
    int results[2];
    co_scope {
        for (int i = 0; i < 2; i++) results[i] = co_spawn update_and_end(transactions[i], !i);
    }
    CHECK_EQ(-COAX_ESQL_RETRY, results[0] + results[1]);
}

TEST(all, what_follows_a_change_of_schema_still_rolls_back) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql *transaction = co_await begin(db);
    RUN(transaction, "ALTER TABLE t ADD c INTEGER");
    RUN(transaction, "INSERT INTO t VALUES (1, 2, 3)");
    co_await coax_sql_close(transaction);
    CHECK_EQ(0, RUN(db, "SELECT count(*) FROM t"));
}

TEST(all, only_a_connection_of_ones_own_tells_the_last_key) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    RUN(db, "DROP TABLE IF EXISTS t");
    RUN(db, pick("CREATE TABLE t (id INTEGER PRIMARY KEY, n INT)",
                 "CREATE TABLE t (id SERIAL, n INT)", "CREATE TABLE t (id SERIAL, n INT)"));
    const char *ask =
        pick("SELECT last_insert_rowid()", "SELECT lastval()", "SELECT LAST_INSERT_ID()");
    RUN(db, "INSERT INTO t (n) VALUES (0)");
    CHECK_EQ(-EINVAL, co_await coax_sql_query(db, NULL, ask));
    CHECK_EQ(1, RUN(db, "SELECT 1 WHERE 'lastval()' <> '' -- was last_insert_id()"));
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    RUN(transaction, "INSERT INTO t (n) VALUES (0)");
    CHECK_EQ(2, RUN(transaction, ask));
}
