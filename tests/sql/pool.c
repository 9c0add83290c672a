/* The pool's bound, order, timeouts and end. */
#include "support.h"
#include "turns.h"

#include <time.h>

static int holders, most_holders, turns;

static co_async void hold_in_turn(coax_sql *db, int turn) {
    coax_sql *session = co_await acquire(db);
    co_defer co_await coax_sql_close(session);
    CHECK_EQ(turn, turns++);
    if (++holders > most_holders) most_holders = holders;
    while (most_holders < 3) CHECK_EQ(0, co_await coax_sleep(COAX_MILLISECOND));
    RUN(session, "SELECT 1");
    holders--;
}

TEST(all, the_pool_is_bounded_and_fair) {
    coax_sql *db = co_await open_pool(3);
    co_defer co_await coax_sql_close(db);
    co_scope {
        for (int turn = 0; turn < 30; turn++) co_spawn hold_in_turn(db, turn);
    }
    CHECK(turns == 30 && most_holders == 3);
}

static co_async int ask_until_cancelled(coax_sql *db) {
    for (;;) co_try co_await coax_sql_query(db, NULL, "SELECT 1");
}

TEST(all, a_flood_of_queries_does_not_starve_a_transaction) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    co_scope {
        for (int i = 0; i < 50; i++) co_spawn ask_until_cancelled(db);
        for (int i = 0; i < 3; i++) co_await coax_sql_close(co_await begin(db));
        coax_cancel(co_this_scope);
    }
    co_await check_clean(db);
}

TEST(all, waiting_for_a_connection_times_out) {
    coax_sql_options options = {.connections_max = 1, .wait_timeout_ns = 20 * COAX_MILLISECOND};
    coax_sql *db = co_await open_with(options);
    co_defer co_await coax_sql_close(db);
    coax_sql *session = co_await acquire(db);
    co_defer co_await coax_sql_close(session);
    coax_sql_result result;
    CHECK_EQ(-ENOTCONN, co_await coax_sql_query(db, &result, "SELECT 1"));
    CHECK_HAS(result.error.message, "timed out waiting");
}

TEST(all, closing_fails_the_queue_and_waits_for_the_rest) {
    coax_sql *db = co_await open_pool(1);
    coax_sql *session = co_await acquire(db);
    int queued;
    co_scope {
        queued = co_spawn coax_sql_query(db, NULL, "SELECT 1");
        co_spawn coax_sql_close(db);
        CHECK_EQ(2, RUN(session, "SELECT 2"));
        co_await coax_sql_close(session);
    }
    CHECK_EQ(-ENOTCONN, queued);
}

static co_async void ask(coax_sql *db, int n) { CHECK_EQ(n, RUN(db, "SELECT $1", n)); }

static co_async int run_endlessly(coax_sql *db) {
    return co_await coax_sql_query(db, NULL, endless_query());
}

TEST(all, a_slow_query_holds_up_nobody) {
    coax_sql *db = co_await open_pool(2);
    co_defer co_await coax_sql_close(db);
    co_await ask(db, 0);
    int slow;
    co_scope {
        coax_scope *everything = co_this_scope;
        co_scope {
            for (int i = 0; i < 100; i++) {
                if (i == 50) coax_start(everything, co_task(slow = run_endlessly(db)));
                co_spawn ask(db, i);
                if (i == 50) co_await coax_reschedule();
            }
        }
        coax_cancel(everything);
    }
    CHECK_EQ(-ECANCELED, slow);
}

TEST(all, another_loop_is_refused) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    coax_sql_result result;
    int status = 0;
    co_offload { coax_run(co_task(status = coax_sql_query(db, &result, "SELECT 1"))); }
    CHECK_EQ(-EINVAL, status);
    CHECK_HAS(result.error.message, "loop");
}

static const char *count_connections(void) {
    return pick(NULL, "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'",
                "SELECT count(*) FROM information_schema.processlist WHERE user = 'coax'");
}

TEST(server, unused_connections_are_closed) {
    coax_sql *db = co_await open_with((coax_sql_options){.idle_timeout_ns = 20 * COAX_MILLISECOND});
    co_defer co_await coax_sql_close(db);
    coax_sql *sessions[3];
    for (int i = 0; i < 3; i++) sessions[i] = co_await acquire(db);
    CHECK(RUN(sessions[0], count_connections()) >= 3);
    for (int i = 0; i < 3; i++) co_await coax_sql_close(sessions[i]);
    while (RUN(db, count_connections()) > 1) CHECK_EQ(0, co_await coax_sleep(5 * COAX_MILLISECOND));
}

TEST(server, a_wrong_password_is_refused_and_not_shown) {
    char *wrong = strdup(url);
    co_defer free(wrong);
    char *password = strstr(wrong, "s3cret");
    password[1] = 'e';
    coax_sql *db;
    coax_sql_error error;
    CHECK_EQ(-EACCES, co_await coax_sql_open(&db, wrong, NULL, &error));
    CHECK_TEXT(pick(NULL, "28P01", "28000"), error.sqlstate);
    CHECK_HAS(error.message, pick(NULL, "password authentication failed", "Access denied"));
    CHECK(!strstr(error.message, "secret") && !strchr(error.message, '\n'));
}

static co_async int64_t longest_turn_of_a_workload(void) {
    int64_t longest = 0;
    co_scope {
        co_spawn watch_turns(&longest);
        coax_sql *db = co_await open_pool(8);
        co_scope {
            for (int i = 0; i < 200; i++) co_spawn ask(db, i);
        }
        char half_million[200];
        snprintf(half_million, sizeof half_million, "SELECT * FROM (%s) m LIMIT 500000",
                 million_query());
        CHECK_EQ(1, RUN(db, half_million));
        int count = 0, status;
        co_for (coax_sql_row row, coax_sql_rows(db, NULL, million_query()), &status) {
            if ((count += row.columns) == 200000) break;
        }
        CHECK_EQ(0, status);
        co_timeout (50 * COAX_MILLISECOND) { CHECK_EQ(-ETIMEDOUT, co_await run_endlessly(db)); }
        co_await coax_sql_close(db);
        coax_cancel(co_this_scope);
    }
    printf("longest turn: %.1f ms\n", longest / 1e6);
    return longest;
}

/* A call that waits on the loop's thread is caught by the tests with a frozen server. A virtual
 * machine's pause counts as the thread's own time, but only a fault comes back in every run. */
TEST(measured, no_call_keeps_the_loop_busy) {
    for (int run = 1; co_await longest_turn_of_a_workload() >= 40 * COAX_MILLISECOND; run++)
        CHECK(run < 5);
}

/* On a new connection, whose buffers have yet to grow. */
static co_async bool echoes_a_large_value_in_short_turns(void) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    enum { SIZE = 48 << 20 };
    char *value = malloc(SIZE);
    co_defer free(value);
    int64_t start = thread_time();
    memset(value, 'x', SIZE);
    int64_t one_copy = thread_time() - start, longest = 0;
    coax_sql_result result;
    co_scope {
        co_spawn watch_turns(&longest);
        CHECK_EQ(0, co_await coax_sql_query(db, &result, "SELECT $1", coax_sql_chars(value, SIZE)));
        co_await coax_sleep(2 * COAX_MILLISECOND);
        coax_cancel(co_this_scope);
    }
    co_defer coax_sql_result_free(&result);
    coax_sql_value echo = result.rows[0].values[0];
    CHECK(echo.size == SIZE && memcmp(echo.data, value, SIZE) == 0);
    printf("longest turn: %.1f ms; one copy: %.1f ms\n", longest / 1e6, one_copy / 1e6);
    return longest < one_copy / 2;
}

/* MySQL's library ties a call to its thread, and by default its server takes only 16 MiB. */
TEST(bulk, a_large_value_is_not_copied_on_the_loop) {
    for (int run = 1; !co_await echoes_a_large_value_in_short_turns(); run++) CHECK(run < 5);
}

TEST(server, what_a_stored_function_leaves_behind_reaches_nobody) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    RUN(db, pick(NULL,
                 "CREATE OR REPLACE FUNCTION log_in2() RETURNS int LANGUAGE plpgsql AS $$ BEGIN "
                 "SET app.who = 'me'; PERFORM pg_advisory_lock(1); CREATE TEMP TABLE mine (n int); "
                 "RETURN 1; END $$",
                 "CREATE OR REPLACE FUNCTION log_in2() RETURNS int BEGIN SET @who = 'me'; "
                 "CREATE TEMPORARY TABLE mine (n int); RETURN GET_LOCK('mine', 0); END"));
    const char *calls[] = {"SELECT log_in2()", "SELECT abs(LOG_IN2\n())", "SELECT log_in2/**/()",
                           pick(NULL, "SELECT public.\"log_in2\"()", "SELECT coax.`log_in2`()")};
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        CHECK_EQ(1, RUN(db, calls[i]));
        CHECK(RUN(db, pick(NULL,
                           "SELECT current_setting('app.who') = '' AND NOT EXISTS "
                           "(SELECT FROM pg_locks WHERE locktype = 'advisory')",
                           "SELECT @who IS NULL AND IS_FREE_LOCK('mine')")));
        CHECK_EQ(-COAX_ESQL, co_await coax_sql_query(db, NULL, "SELECT * FROM mine"));
    }
}
