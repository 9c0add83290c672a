/* What only PostgreSQL's client does: pipelining, prepared statements and notifications. */
#include "support.h"

#include <coax/postgres.h>

#include <libpq-fe.h>

/* In a pool of one, the first call goes alone, and the rest together once they are known to be
 * quick. A busy machine can make them seem slow, so the tests must hold either way. */
enum { CALLS = 20 };

static co_async void check_value(coax_sql *db, const char *sql, int n) {
    CHECK_EQ(n, RUN(db, sql, n));
}

static co_async void check_values(coax_sql *db, const char *sql, int calls) {
    co_scope {
        for (int n = 0; n < calls; n++) co_spawn check_value(db, sql, n);
    }
}

#define NOW "extract(epoch FROM clock_timestamp()) * 1e6"

static co_async int64_t stamp(coax_sql *db, const char *sql) { return RUN(db, sql); }

/* The proxy adds 2 ms to each round trip, so only a pipeline brings two calls closer than that. */
static co_async void check_pipelined(coax_sql *db, const char *sql) {
    int64_t microseconds[200];
    co_scope {
        for (int i = 0; i < 200; i++) microseconds[i] = co_spawn stamp(db, sql);
    }
    int close_pairs = 0;
    for (int i = 1; i < 200; i++) close_pairs += microseconds[i] - microseconds[i - 1] < 1000;
    CHECK(close_pairs > 100);
}

TEST(postgres_far, calls_share_round_trips) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await check_pipelined(db, "SELECT " NOW);
}

TEST(postgres_far, writes_in_a_transaction_share_round_trips) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    co_await check_pipelined(transaction,
                             "INSERT INTO t SELECT count(*), " NOW " FROM t RETURNING n");
}

static co_async int doze(coax_sql *db, double seconds) {
    return co_await coax_sql_query(db, NULL, "SELECT pg_sleep($1)", seconds);
}

TEST(postgres, a_cancelled_shared_call_is_drained_and_never_cancelled) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *observer = co_await open_pool(1);
    co_defer co_await coax_sql_close(observer);
    const char *is_asleep = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    for (int attempt = 0; attempt < 25; attempt++) {
        int64_t process = RUN(db, "SELECT pg_backend_pid()");
        for (int i = 0; i < 3; i++) CHECK_EQ(0, co_await doze(db, 0));
        int64_t end = coax_now() + 400 * COAX_MILLISECOND;
        int cancelled, neighbour;
        co_scope {
            co_spawn check_value(db, "SELECT $1::int", 0);
            coax_start(co_this_scope, co_task(neighbour = doze(db, 0)));
            co_scope {
                cancelled = co_spawn doze(db, 0.4);
                while (!RUN(observer, is_asleep) && coax_now() < end) {}
                coax_cancel(co_this_scope);
            }
        }
        CHECK_EQ(0, neighbour);
        int64_t next_process = RUN(db, "SELECT pg_backend_pid()");
        if (cancelled == -ECANCELED && coax_now() >= end && process == next_process) return;
    }
    CHECK(!"the cancelled call was shared and ran to its end");
}

static co_async int hang(coax_sql *db, const char *sql) {
    return co_await coax_sql_query(db, NULL, sql, 20.0);
}

static co_async int hurry(coax_sql *db, const char *sql) {
    return co_await coax_sql_query(db, NULL, sql, 0.0);
}

/* One of many equal calls hangs, though the statement has always been quick. It is cancelled once
 * the others have ended. Returns its status. */
static co_async int run_beside_one_that_hangs(coax_sql *db, const char *sql, int *statuses) {
    for (int i = 0; i < 3; i++) RUN(db, sql, 0.0);
    int slow = 0;
    co_scope {
        coax_scope *everything = co_this_scope;
        co_scope {
            for (int i = 0; i < CALLS; i++) {
                if (i == 3) coax_start(everything, co_task(slow = hang(db, sql)));
                statuses[i] = co_spawn hurry(db, sql);
            }
        }
        coax_cancel(everything);
    }
    return slow;
}

/* What still sleeps would hold a lock, and confuse other tests. */
static co_async void end_sleepers(coax_sql *db) {
    RUN(db, "SELECT count(pg_cancel_backend(pid)) FROM pg_stat_activity "
            "WHERE wait_event = 'PgSleep'");
}

static co_async void open_both_connections(coax_sql *db) {
    coax_sql *session = co_await acquire(db);
    RUN(db, "SELECT 1");
    co_await coax_sql_close(session);
}

TEST(postgres, a_statement_that_turns_slow_holds_up_nobody) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    RUN(db, "DROP SEQUENCE IF EXISTS s CASCADE");
    RUN(db, "CREATE SEQUENCE s");
    const char *statements[] = {"SELECT pg_sleep($1)",
                                "INSERT INTO t SELECT nextval('s'), 0 FROM pg_sleep($1)"};
    for (int i = 0; i < 2; i++) {
        int statuses[CALLS];
        co_await open_both_connections(db);
        CHECK_EQ(-ECANCELED, co_await run_beside_one_that_hangs(db, statements[i], statuses));
        for (int call = 0; call < CALLS; call++) CHECK_EQ(0, statuses[call]);
        co_await end_sleepers(db);
    }
    CHECK_EQ(3 + CALLS, RUN(db, "SELECT count(*) FROM t"));
}

TEST(postgres, a_write_that_a_view_hides_never_runs_twice) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    RUN(db, "DROP SEQUENCE IF EXISTS s CASCADE");
    RUN(db, "CREATE SEQUENCE s");
    RUN(db, "CREATE VIEW counter AS SELECT nextval('s')");
    int statuses[CALLS];
    co_await open_both_connections(db);
    int slow =
        co_await run_beside_one_that_hangs(db, "SELECT * FROM counter, pg_sleep($1)", statuses);
    CHECK(slow == -ECANCELED || slow == -ECONNRESET); /* it may itself have been held up */
    for (int i = 0; i < CALLS; i++) CHECK(statuses[i] == 0 || statuses[i] == -ECONNRESET);
    co_await end_sleepers(db);
    co_await open_both_connections(db);
    CHECK(RUN(db, "SELECT last_value FROM s") <= 3 + CALLS + 1);
    RUN(db, "DROP VIEW counter");
}

TEST(postgres, a_value_is_not_read_as_the_type_that_its_column_used_to_have) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *other = co_await open_pool(1);
    co_defer co_await coax_sql_close(other);
    static const struct {
        const char *before, *after, *value;
    } changes[] = {{"date", "timestamp", "2020-01-02 03:04:05"},
                   {"real", "float8", "0.123456789012"},
                   {"int", "text", "007"},
                   {"bool", "text", "yes"},
                   {"uuid", "text", "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11"}};
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        char sql[64];
        RUN(db, "DROP TABLE IF EXISTS t");
        snprintf(sql, sizeof sql, "CREATE TABLE t (c %s)", changes[i].before);
        RUN(db, sql);
        RUN(db, "INSERT INTO t VALUES ($1)", changes[i].value);
        snprintf(sql, sizeof sql, "ALTER TABLE t ALTER c TYPE %s", changes[i].after);
        RUN(other, sql);
        RUN(db, "INSERT INTO t VALUES ($1)", changes[i].value);
        CHECK_EQ(1, RUN(other, "SELECT count(*) FROM t WHERE c::text = $1", changes[i].value));
    }
}

static co_async void check_count(coax_sql *db, const char *text, int count) {
    CHECK_EQ(count, RUN(db, "SELECT count(*) FROM t WHERE c = $1", text));
}

TEST(postgres, text_is_compared_as_the_type_that_its_column_has_now) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *other = co_await open_pool(1);
    co_defer co_await coax_sql_close(other);
    RUN(other, "CREATE EXTENSION IF NOT EXISTS citext");
    const char *changes[][2] = {{"ALTER TABLE t ALTER c TYPE citext", "ANN"},
                                {"ALTER TABLE t ALTER c TYPE char(5)", "ann "}};
    for (int i = 0; i < 2; i++) {
        RUN(other, "DROP TABLE IF EXISTS t");
        RUN(db, "CREATE TABLE t AS SELECT 'ann'::text AS c");
        for (int is_changed = 0; is_changed < 2; is_changed++) {
            if (is_changed) RUN(other, changes[i][0]);
            co_scope {
                for (int n = 0; n < CALLS; n++) co_spawn check_count(db, changes[i][1], is_changed);
            }
        }
    }
}

static co_async void insert_deferred(coax_sql *db, int id) {
    int status = co_await coax_sql_query(db, NULL, "INSERT INTO t VALUES ($1, $2)", id, id / 2);
    CHECK_EQ(id % 2 ? -COAX_ESQL_UNIQUE : 0, status);
}

TEST(postgres, a_failed_commit_fails_its_own_call) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    RUN(db, "ALTER TABLE t ADD UNIQUE (n) DEFERRABLE INITIALLY DEFERRED");
    co_scope {
        for (int id = 0; id < CALLS; id++) co_spawn insert_deferred(db, id);
    }
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    RUN(transaction, "UPDATE t SET n = 0");
    CHECK_EQ(-COAX_ESQL_UNIQUE, co_await coax_sql_commit(transaction, NULL));
    CHECK_EQ(CALLS / 2, RUN(db, "SELECT count(DISTINCT n) FROM t"));
}

static co_async void change_or_check_setting(coax_sql *db, int n) {
    if (n % 4 == 0) RUN(db, "SELECT set_config('app.who', 'me', false), pg_advisory_lock(1)");
    CHECK(RUN(db, "SELECT coalesce(current_setting('app.who', true), '') = '' AND NOT EXISTS "
                  "(SELECT FROM pg_locks WHERE locktype = 'advisory')"));
}

TEST(postgres, a_setting_reaches_no_neighbour) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_scope {
        for (int n = 0; n < CALLS; n++) co_spawn change_or_check_setting(db, n);
    }
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    RUN(transaction, "SET app.who = 'me'");
    CHECK_EQ(0, co_await coax_sql_commit(transaction, NULL));
    co_await change_or_check_setting(db, 1);
}

static co_async void update(coax_sql *db, int id) {
    RUN(db, "UPDATE t SET n = 1 WHERE id = $1", id);
}

static co_async void update_then_end(coax_sql *db, int id, coax_sql *transaction) {
    co_await update(db, id);
    co_await coax_sql_close(transaction);
}

TEST(postgres, no_call_is_put_behind_a_write_that_waits_for_its_task) {
    coax_sql *db = co_await open_pool(3);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    RUN(db, "INSERT INTO t SELECT generate_series(0, 100), 0");
    co_await check_values(db, "SELECT $1::int FROM pg_sleep(0.02)", 3);
    coax_sql *transaction = co_await begin(db);
    co_await update(transaction, 0);
    co_scope {
        for (int id = 1; id < 4; id++) co_spawn update(db, id);
        co_spawn update(db, 0);
        co_spawn update_then_end(db, 100, transaction);
        for (int id = 4; id < 100; id++) co_spawn update(db, id);
    }
}

static co_async void echo_large(coax_sql *db, const char *bytes, size_t size) {
    coax_sql_result result;
    CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT $1", coax_sql_chars(bytes, size)));
    CHECK_EQ(size, result.rows[0].values[0].size);
    coax_sql_result_free(&result);
}

TEST(postgres, a_batch_larger_than_both_socket_buffers_does_not_stall) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    static char text[256 * 1024];
    memset(text, 'x', sizeof text);
    co_await echo_large(db, text, 1);
    co_scope {
        for (int i = 0; i < 80; i++) co_spawn echo_large(db, text, i ? sizeof text - i : 1);
    }
}

TEST(postgres, the_prepared_statements_are_bounded_and_reused) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    for (int i = 0; i < 200; i++) {
        char sql[64];
        snprintf(sql, sizeof sql, "SELECT $1::int + 0 * %d", i);
        co_await check_values(db, sql, 3);
    }
    CHECK_EQ(64, RUN(db, "SELECT count(*) FROM pg_prepared_statements"));
    CHECK(RUN(db, "SELECT max(generic_plans + custom_plans) FROM pg_prepared_statements") >= 3);
}

static co_async void check_missing(coax_sql *db, const char *sql) {
    coax_sql_result result;
    CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, &result, sql, 1));
    CHECK_TEXT("42P01", result.error.sqlstate);
}

TEST(postgres, shared_calls_survive_failed_and_outdated_prepares) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *other = co_await open_pool(1);
    co_defer co_await coax_sql_close(other);
    const char *sql = "SELECT * FROM t WHERE id = $1";
    RUN(other, "DROP TABLE IF EXISTS t");
    co_scope {
        for (int i = 0; i < CALLS; i++) co_spawn check_missing(db, sql);
    }
    co_await make_table(other);
    RUN(other, "INSERT INTO t SELECT generate_series(0, $1), 0", CALLS);
    const char *changes[] = {"SELECT 1", "ALTER TABLE t ADD c int",
                             "ALTER TABLE t ALTER id TYPE text",
                             "ALTER TABLE t ALTER id TYPE int2 USING id::int2"};
    for (int i = 0; i < 4; i++) {
        RUN(other, changes[i]);
        co_scope {
            co_spawn check_value(db, "SELECT $1::int", 0);
            co_await check_values(db, sql, CALLS);
        }
    }
    RUN(db, "INSERT INTO t VALUES ($1)", -1);
    RUN(other, "ALTER TABLE t ALTER id TYPE int8");
    RUN(db, "INSERT INTO t VALUES ($1)", INT64_MAX);
}

TEST(postgres, a_statement_that_began_is_never_sent_again) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    RUN(db, "DROP SEQUENCE IF EXISTS s");
    RUN(db, "CREATE SEQUENCE s");
    RUN(db, "CREATE OR REPLACE FUNCTION run(sql text) RETURNS int LANGUAGE plpgsql AS "
            "$$ BEGIN PERFORM nextval('s'); EXECUTE sql; RETURN 0; END $$");
    const char *failures[] = {"SELECT nothing", "EXECUTE missing", "SELECT 1 / 0"};
    for (int i = 0; i < 3; i++) {
        RUN(db, "SELECT run($1)", "SELECT 1");
        CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, NULL, "SELECT run($1)", failures[i]));
    }
    CHECK_EQ(6, RUN(db, "SELECT last_value FROM s"));
}

TEST(postgres, a_serialization_failure_asks_for_a_retry) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    RUN(db, "INSERT INTO t VALUES (1, 0)");
    coax_sql *transaction = co_await begin(db);
    co_defer co_await coax_sql_close(transaction);
    RUN(transaction, "SET TRANSACTION ISOLATION LEVEL SERIALIZABLE");
    RUN(transaction, "SELECT n FROM t");
    co_await update(db, 1);
    CHECK_EQ(-COAX_ESQL_RETRY, co_await coax_sql_query(transaction, NULL, "UPDATE t SET n = 2"));
}

TEST(postgres, unusual_statements_work_or_say_why) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    RUN(db, "VACUUM t");
    CHECK(RUN(db, "SELECT $1 AND $2 > date '2020-01-01' AND $3::jsonb ? 'a'", true, "2020-02-03",
              "{\"a\":1}"));
    coax_sql_result result;
    CHECK_EQ(-COAX_ESQL,
             co_await coax_sql_query(db, &result, "SELECT $1", coax_sql_chars("a\0b", 3)));
    CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, &result, "SELECT $1", "\xff"));
    CHECK_TEXT("22021", result.error.sqlstate);
    CHECK(co_await coax_sql_query(db, &result, "COPY t FROM STDIN") < 0);
    CHECK_HAS(result.error.message, "COPY");
    CHECK_EQ(-ECONNRESET,
             co_await coax_sql_query(db, &result, "SELECT pg_terminate_backend(pg_backend_pid())"));
    CHECK_TEXT("57P01", result.error.sqlstate);
    co_await check_clean(db);
}

TEST(postgres, the_native_handle_is_an_ordinary_connection) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *session = co_await acquire(db);
    co_await check_value(session, "SELECT $1::int", 1);
    PGconn *native = coax_sql_native(session);
    co_offload { PQclear(PQexec(native, "DEALLOCATE ALL; SET app.n = 7")); }
    co_await check_value(session, "SELECT $1::int", 2);
    CHECK_EQ(7, RUN(session, "SHOW app.n"));
    co_offload { PQclear(PQexec(native, "BEGIN")); }
    co_await coax_sql_close(session);
    co_await check_clean(db);
}

static co_async int receive(coax_sql *session, const char *channel, int first, int last) {
    co_try co_for (coax_postgres_notification n, coax_postgres_notifications(session, NULL)) {
        CHECK_TEXT(channel, n.channel);
        CHECK_EQ(first, RUN(session, "SELECT $1", n.payload));
        if (first++ == last) break;
    }
    return 0;
}

TEST(postgres, notifications_arrive_in_order_and_end_with_the_session) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *sender = co_await open_pool(1);
    co_defer co_await coax_sql_close(sender);
    const char *channel = "Zoë's \"room\"; --";
    CHECK_EQ(-EINVAL, co_await coax_postgres_listen(db, channel, NULL));
    coax_sql *session = co_await acquire(db);
    CHECK_EQ(0, co_await coax_postgres_listen(session, channel, NULL));
    co_timeout (5 * COAX_MILLISECOND) {
        CHECK_EQ(-ETIMEDOUT, co_await receive(session, channel, 0, 0));
    }
    int status;
    co_scope {
        status = co_spawn receive(session, channel, 0, 40);
        for (int i = 0; i < 50; i++) RUN(sender, "SELECT pg_notify($1, $2)", channel, i);
    }
    CHECK_EQ(0, status);
    co_await coax_sql_close(session);

    session = co_await acquire(db);
    co_defer co_await coax_sql_close(session);
    CHECK_EQ(0, co_await coax_postgres_listen(session, "other", NULL));
    RUN(sender, "SELECT pg_notify($1, '1'), pg_notify('other', '2')", channel);
    CHECK_EQ(0, co_await receive(session, "other", 2, 2));
    int64_t process = RUN(session, "SELECT pg_backend_pid()");
    RUN(sender, "SELECT pg_terminate_backend($1)", process);
    CHECK_EQ(-ECONNRESET, co_await receive(session, "other", 0, 0));
}

static co_async void look_among(coax_sql *db, size_t count) {
    char *sql = malloc(count * sizeof ", $65535" + 100);
    co_defer free(sql);
    coax_sql_value *values = malloc(count * sizeof *values);
    co_defer free(values);
    CHECK(sql && values);
    char *end = stpcpy(sql, "SELECT count(*) WHERE 7000 IN (0");
    for (size_t i = 0; i < count; i++) {
        end += sprintf(end, ", $%zu", i + 1);
        values[i] = coax_sql_value_of(i + 1);
    }
    stpcpy(end, ")");
    CHECK_EQ(1, co_await number_from(__FILE__, __LINE__, db, sql, values, count));
}

TEST(postgres, a_pool_takes_as_many_values_as_the_protocol) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_await look_among(db, 7000);
    co_await look_among(db, 7499);
    co_await look_among(db, 65535);
}

TEST(postgres, a_session_outlives_a_request_that_stopped_nothing) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql *session = co_await acquire(db);
    int64_t process = RUN(session, "SELECT pg_backend_pid()");
    RUN(session, "CREATE FUNCTION pg_temp.stubborn() RETURNS void LANGUAGE plpgsql AS $$ BEGIN "
                 "PERFORM pg_sleep(1000); EXCEPTION WHEN query_canceled THEN END $$");
    co_scope {
        co_spawn coax_sql_query(session, NULL, "SELECT pg_temp.stubborn()");
        coax_sql *observer = co_await open_pool(1);
        while (!RUN(observer,
                    "SELECT count(*) FROM pg_stat_activity WHERE pid = $1 AND "
                    "wait_event = 'PgSleep'",
                    process))
            co_await coax_sleep(COAX_MILLISECOND);
        co_await coax_sql_close(observer);
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(process, RUN(session, "SELECT pg_backend_pid()"));
    co_await coax_sql_close(session);
    CHECK(RUN(db, "SELECT pg_backend_pid()") != process);
}
