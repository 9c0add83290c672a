/* Cancellation at every await: the next user gets no reply, transaction or cancel request. */
#include "io/sweep.h"
#include "support.h"

static coax_sql *pool;
static int next_id;

static co_async void check_next_user(int status) {
    CHECK(status == 0 || status == -ECANCELED);
    co_await check_clean(pool);
}

static co_async void sweep_on_pool(co_async void (*scenario)(coax_sweep *sweep)) {
    pool = co_await open_pool(1);
    co_await make_table(pool);
    co_await sweep_cancellation(scenario);
    co_await coax_sql_close(pool);
}

static co_async int echo(coax_sql *db, int n) {
    coax_sql_result result;
    co_try co_await coax_sql_query(db, &result, "SELECT $1", n);
    CHECK_EQ(n, coax_sql_int(result.rows[0], 0));
    coax_sql_result_free(&result);
    return 0;
}

static co_async void cancel_query(coax_sweep *sweep) {
    int status;
    co_await coax_sweep_run(sweep, co_task(status = echo(pool, -1)));
    co_await check_next_user(status);
}

TEST(swept, cancel_a_query_at_every_await) { co_await sweep_on_pool(cancel_query); }

static co_async int insert_pair(coax_sql *db, int id, bool nests) {
    coax_sql *transaction;
    co_try co_await coax_sql_begin(db, &transaction, NULL);
    co_defer co_await coax_sql_close(transaction);
    co_try co_await coax_sql_query(transaction, NULL, "INSERT INTO t VALUES ($1, 0)", id);
    if (nests) co_try co_await insert_pair(transaction, -id, false);
    return co_await coax_sql_commit(transaction, NULL);
}

static co_async void cancel_transaction(coax_sweep *sweep) {
    int status, id = ++next_id;
    co_await coax_sweep_run(sweep, co_task(status = insert_pair(pool, id, true)));
    co_await check_next_user(status);
    int64_t stored = RUN(pool, "SELECT count(*) FROM t WHERE abs(id) = $1", id);
    CHECK(stored == 2 || (stored == 0 && status < 0));
}

TEST(swept, cancel_a_transaction_at_every_await) { co_await sweep_on_pool(cancel_transaction); }

static co_async int insert(coax_sql *db, int id, int batch) {
    coax_sql_result result;
    return co_await coax_sql_query(db, &result, "INSERT INTO t VALUES ($1, $2)", id, batch);
}

/* The commit waits behind the writes, and must not go through with one of them missing. */
static co_async void cancel_among_writes(coax_sweep *sweep) {
    coax_sql *transaction = co_await begin(pool);
    int results[6], batch = next_id;
    coax_sql_error error;
    co_scope {
        for (int i = 0; i < 2; i++) results[i] = co_spawn insert(transaction, ++next_id, batch);
        co_spawn coax_sweep_run(sweep, co_task(results[2] = insert(transaction, ++next_id, batch)));
        for (int i = 3; i < 5; i++) results[i] = co_spawn insert(transaction, ++next_id, batch);
        co_await coax_reschedule();
        results[5] = co_await coax_sql_commit(transaction, &error);
    }
    co_await coax_sql_close(transaction);
    co_await check_next_user(results[2]);
    CHECK_EQ(results[2] ? -COAX_ESQL : 0, results[5]);
    CHECK_EQ(results[2] ? 0 : 5, RUN(pool, "SELECT count(*) FROM t WHERE n = $1", batch));
}

TEST(swept, cancel_one_of_a_transactions_writes_at_every_await) {
    co_await sweep_on_pool(cancel_among_writes);
}

static co_async int stream_in_session(void) {
    coax_sql *session;
    co_try co_await coax_sql_acquire(pool, &session, NULL);
    co_defer co_await coax_sql_close(session);
    int sum = 0;
    co_try co_for (coax_sql_row row, coax_sql_rows(session, NULL, "SELECT 1 UNION ALL SELECT 2"))
        sum += coax_sql_int(row, 0);
    co_try co_await echo(session, -2);
    CHECK_EQ(3, sum);
    return 0;
}

static co_async void cancel_stream(coax_sweep *sweep) {
    int status;
    co_await coax_sweep_run(sweep, co_task(status = stream_in_session()));
    co_await check_next_user(status);
}

TEST(swept, cancel_a_stream_at_every_await) { co_await sweep_on_pool(cancel_stream); }

static co_async void check_echo(int n) { CHECK_EQ(0, co_await echo(pool, n)); }

static co_async void cancel_among_neighbours(coax_sweep *sweep) {
    int status;
    co_scope {
        for (int i = 0; i < 3; i++) co_spawn check_echo(i);
        co_spawn coax_sweep_run(sweep, co_task(status = echo(pool, -1)));
        for (int i = 3; i < 6; i++) co_spawn check_echo(i);
    }
    co_await check_next_user(status);
}

TEST(swept, cancel_a_neighbour_at_every_await) { co_await sweep_on_pool(cancel_among_neighbours); }

static co_async void cancel_open(coax_sweep *sweep) {
    coax_sql *db;
    int status;
    co_await coax_sweep_run(sweep, co_task(status = coax_sql_open(&db, url, NULL, NULL)));
    CHECK(status == 0 ? db != NULL : status == -ECANCELED && !db);
    co_await coax_sql_close(db);
}

TEST(all, cancel_opening_at_every_await) { co_await sweep_on_pool(cancel_open); }

static co_async void cancel_once_running(coax_sql *db, coax_sql *observer) {
    int status;
    co_scope {
        status = co_spawn coax_sql_query(db, NULL, endless_query());
        if (dialect == COAX_SQL_SQLITE) co_await coax_sleep(10 * COAX_MILLISECOND);
        else co_await await_endless_queries(observer, 1);
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(-ECANCELED, status);
}

TEST(swept, cancelling_stops_the_servers_work) {
    coax_sql *observer = co_await open_pool(1);
    co_defer co_await coax_sql_close(observer);
    coax_sql *db = co_await open_pool(1);
    co_await cancel_once_running(db, observer);
    co_await check_clean(db);

    coax_sql *transaction = co_await begin(db);
    if (dialect != COAX_SQL_SQLITE) co_await await_endless_queries(observer, 0);
    co_await cancel_once_running(transaction, observer);
    CHECK_EQ(-COAX_ESQL, co_await coax_sql_commit(transaction, NULL));
    co_await coax_sql_close(transaction);
    co_await coax_sql_close(db);
    if (dialect != COAX_SQL_SQLITE) co_await await_endless_queries(observer, 0);
}

/* The statements end just before, while and just after their cancel requests travel. */
TEST(server, a_late_cancel_request_misses_the_next_user) {
    coax_sql *db = co_await open_pool(1);
    co_defer co_await coax_sql_close(db);
    const char *sleep = pick(NULL, "SELECT 0 FROM pg_sleep($1)", "SELECT SLEEP($1)");
    for (int milliseconds = 20; milliseconds < 44; milliseconds += 2) {
        co_timeout (2 * COAX_MILLISECOND) {
            int status = co_await coax_sql_query(db, NULL, sleep, milliseconds / 1e3);
            CHECK(status == 0 || status == -ETIMEDOUT);
        }
        CHECK_EQ(0, RUN(db, sleep, 0.02));
    }
}

static uint32_t seed = 1;

static int random_below(int limit) {
    seed = seed * 1664525 + 1013904223;
    return (int)(seed >> 8) % limit;
}

static co_async int act_at_random(void) {
    int id = ++next_id;
    switch (random_below(20)) {
    case 0: return co_await insert_pair(pool, id, true);
    case 1: return co_await stream_in_session();
    default: return co_await echo(pool, id);
    }
}

static co_async void act_impatiently(void) {
    for (int i = 0; i < 40; i++) {
        bool is_patient = random_below(2);
        co_timeout (is_patient ? COAX_NEVER : random_below(8000) * COAX_MICROSECOND) {
            int status = co_await act_at_random();
            if (status != 0) CHECK_EQ(is_patient ? 0 : -ETIMEDOUT, status);
        }
    }
}

TEST(all, a_crowd_with_random_timeouts_gets_right_answers) {
    pool = co_await open_pool(3);
    co_defer co_await coax_sql_close(pool);
    co_await make_table(pool);
    co_scope {
        for (int i = 0; i < 40; i++) co_spawn act_impatiently();
    }
    CHECK_EQ(0, RUN(pool, "SELECT coalesce(sum(id), 0) FROM t")); /* pairs are whole */
}
