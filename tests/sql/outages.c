/* A server that dies, comes back or stops answering. SIGPIPE keeps its default action. */
#include "support.h"

enum { WRITERS = 40, WRITES_MAX = 1000000 };

static int outcomes[WRITES_MAX], writes, successes;

static co_async int write_once(coax_sql *db, int id) {
    coax_sql *target = db;
    if (id % 8 == 0) co_try co_await coax_sql_begin(db, &target, NULL);
    co_defer if (target != db) co_await coax_sql_close(target);
    co_try co_await coax_sql_query(target, NULL, "INSERT INTO t VALUES ($1, 0)", id);
    return target == db ? 0 : co_await coax_sql_commit(target, NULL);
}

static co_async void write_until(coax_sql *db, const bool *should_stop) {
    while (!*should_stop && writes < WRITES_MAX) {
        int id = writes++;
        /* A write sent twice would show as a repeated key. */
        int status = outcomes[id] = co_await write_once(db, id);
        if (status != 0) CHECK_EQ(-ECONNRESET, status);
        successes += status == 0;
    }
}

static co_async void await_successes(void) {
    for (int goal = successes + 200; successes < goal;)
        CHECK_EQ(0, co_await coax_sleep(COAX_MILLISECOND));
}

TEST(server, a_restart_under_load_loses_and_repeats_nothing) {
    coax_sql_options options = {.connections_max = 4, .wait_timeout_ns = COAX_NEVER};
    coax_sql *db = co_await open_with(options);
    co_defer co_await coax_sql_close(db);
    co_await make_table(db);
    coax_sql *unfinished = co_await begin(db);
    co_defer co_await coax_sql_close(unfinished);
    RUN(unfinished, "INSERT INTO t VALUES ($1, 0)", writes++);
    bool should_stop = false;
    co_scope {
        for (int i = 0; i < WRITERS; i++) co_spawn write_until(db, &should_stop);
        co_await await_successes();
        co_await tell_server("kill");
        co_await tell_server("start");
        co_await await_successes();
        should_stop = true;
    }
    CHECK_EQ(-ECONNRESET, co_await coax_sql_commit(unfinished, NULL));
    int found = 0, status;
    co_for (coax_sql_row row, coax_sql_rows(db, NULL, "SELECT id FROM t"), &status)
        found += outcomes[coax_sql_int(row, 0)] == 0;
    CHECK_EQ(0, status);
    CHECK_EQ(successes, found);
}

TEST(server, an_outage_fails_only_the_calls_that_it_meets) {
    coax_sql *idle = co_await open_pool(1);
    co_defer co_await coax_sql_close(idle);
    coax_sql *db = co_await open_with((coax_sql_options){.wait_timeout_ns = COAX_SECOND / 2});
    co_defer co_await coax_sql_close(db);
    coax_sql *session = co_await acquire(db);
    co_defer co_await coax_sql_close(session);
    co_await tell_server("kill");

    static char large[1 << 20];
    coax_sql_result result;
    for (int i = 0; i < 3; i++)
        CHECK_EQ(-ECONNRESET, co_await coax_sql_query(session, &result, "SELECT $1",
                                                      coax_sql_bytes(large, sizeof large)));
    CHECK_EQ(-ENOTCONN, co_await coax_sql_query(db, &result, "SELECT 1"));
    CHECK_HAS(result.error.message, "onnect");
    CHECK(!strstr(result.error.message, "s3cret"));

    co_await tell_server("start");
    co_await check_clean(idle);
}

static co_async int hang_up_on_all(coax_listener *listener, int *attempts) {
    for (;; ++*attempts) {
        coax_stream *peer;
        co_try co_await coax_accept(listener, &peer);
        co_await coax_close(peer);
    }
}

static co_async void check_unreachable(coax_sql *db) {
    CHECK_EQ(-ENOTCONN, co_await coax_sql_query(db, NULL, "SELECT 1"));
}

TEST(server, reconnecting_backs_off) {
    coax_sql_options options = {.connections_max = 2, .wait_timeout_ns = COAX_SECOND / 2};
    coax_sql *db = co_await open_with(options);
    co_defer co_await coax_sql_close(db);
    co_await tell_server("kill");
    co_defer co_await tell_server("start");
    char address[32];
    CHECK_EQ(1, sscanf(strchr(url, '@'), "@%31[^/]", address));
    coax_listener *listener;
    CHECK_EQ(0, coax_listen(&listener, address));
    co_defer coax_listener_close(listener);
    int attempts = 0;
    co_scope {
        co_spawn hang_up_on_all(listener, &attempts);
        while (!attempts) {
            co_scope {
                for (int i = 0; i < 50; i++) co_spawn check_unreachable(db);
            }
        }
        coax_cancel(co_this_scope);
    }
    CHECK(attempts < 20);
}

TEST(server, a_frozen_server_stalls_no_call) {
    coax_sql_options options = {.connections_max = 2};
    coax_sql *db = co_await open_with(options);
    co_defer co_await coax_sql_close(db);
    RUN(db, "SELECT 1");
    co_await tell_server("freeze");
    int results[4];
    coax_sql *other;
    co_timeout (50 * COAX_MILLISECOND) {
        static char large[8 << 20];
        results[0] = co_spawn coax_sql_query(db, NULL, "SELECT length($1)",
                                             coax_sql_bytes(large, sizeof large));
        results[1] = co_spawn coax_sql_query(db, NULL, "SELECT 1");
        results[2] = co_spawn coax_sql_begin(db, &other, NULL);
        results[3] = co_spawn coax_sql_open(&other, url, NULL, NULL);
    }
    for (int i = 0; i < 4; i++) CHECK_EQ(-ETIMEDOUT, results[i]);

    coax_sql_error error;
    options.connect_timeout_ns = 20 * COAX_MILLISECOND;
    CHECK_EQ(-ENOTCONN, co_await coax_sql_open(&other, url, &options, &error));
    CHECK_HAS(error.message, "timed out");
    co_await tell_server("thaw");
    CHECK_EQ(5, RUN(db, "SELECT 5"));
}
