/* Cancellation at every await, and a server that dies, freezes or hangs up. */
#include "support.h"

#include "io/sweep.h"

static coax_redis *observer;

static void check_outcome(const coax_sweep *sweep, int result) {
    if (result) CHECK_EQ(-ECANCELED, result);
    CHECK(!result || sweep->was_cancelled);
}

static co_async int get(coax_redis *redis, const char *key) {
    coax_redis_reply reply;
    co_try co_await coax_redis_call(redis, &reply, "GET", key);
    CHECK_TEXT(key, text_of(&reply));
    return 0;
}

static co_async void set_keys(void) { ASK(observer, "MSET", "a", "a", "b", "b"); }

static co_async void cancelled_open(coax_sweep *sweep) {
    coax_redis *redis;
    int result;
    co_await coax_sweep_run(sweep, co_task(result = coax_redis_open(&redis, url, &options, NULL)));
    check_outcome(sweep, result);
    CHECK_EQ(!result, redis != NULL);
    co_await coax_redis_close(redis);
}

static co_async void get_b_soon(coax_redis *redis) {
    co_await coax_reschedule();
    CHECK_EQ(0, co_await get(redis, "b"));
}

/* The cancelled task is the one that reads for its neighbours. */
static co_async void cancelled_call(coax_sweep *sweep) {
    coax_redis *redis = co_await opened(url);
    coax_redis *holder_of_the_first_connection = co_await session_of(redis);
    int result;
    co_scope {
        co_spawn get_b_soon(redis);
        co_spawn get_b_soon(redis);
        co_await coax_sweep_run(sweep, co_task(result = get(redis, "a")));
    }
    check_outcome(sweep, result);
    CHECK_EQ(0, co_await get(redis, "b"));
    co_await coax_redis_close(redis);
    EXPECT_ERROR(-ENOTCONN, "lost", holder_of_the_first_connection, "PING");
    co_await coax_redis_close(holder_of_the_first_connection);
}

static co_async int add_to_both(void) {
    coax_redis *session;
    co_try co_await coax_redis_acquire(observer, &session, NULL);
    co_defer co_await coax_redis_close(session);
    co_try co_await coax_redis_call(session, NULL, "MULTI");
    /* A careless program goes on to commit. */
    int result = co_await coax_redis_call(session, NULL, "INCR", "x");
    co_shield {
        co_try co_await coax_redis_call(session, NULL, "INCR", "y");
        co_try co_await coax_redis_call(session, NULL, "EXEC");
    }
    return result;
}

static co_async void cancelled_transaction(coax_sweep *sweep) {
    ASK(observer, "DEL", "x", "y");
    int result;
    co_await coax_sweep_run(sweep, co_task(result = add_to_both()));
    CHECK(!result || sweep->was_cancelled);
    coax_redis *next = co_await session_of(observer);
    EXPECT(result ? "[nil nil]" : "[1 1]", next, "MGET", "x", "y");
    co_await coax_redis_close(next);
}

static co_async int pop(coax_redis *redis) {
    return co_await coax_redis_call(redis, NULL, "BLPOP", "jobs", 0);
}

static co_async void push(void) { ASK(observer, "RPUSH", "jobs", "job"); }

/* The client gives up withdrawing a command after a second, which a busy machine can take. */
static bool may_have_given_up(int64_t start) { return coax_now() - start >= COAX_SECOND; }

static co_async void cancelled_pop(coax_sweep *sweep) {
    coax_redis *redis = co_await opened(url);
    int64_t start = coax_now();
    int result;
    co_scope {
        co_spawn push();
        co_await coax_sweep_run(sweep, co_task(result = pop(redis)));
    }
    check_outcome(sweep, result);
    if (result && may_have_given_up(start)) ASK(observer, "DEL", "jobs");
    else EXPECT(result ? "job" : "nil", observer, "LPOP", "jobs");
    co_await coax_redis_close(redis);
}

/* Returns whether that was quick enough to have been a withdrawal. */
static co_async bool cancel_a_blocked_pop(coax_redis *session) {
    co_await await_statistic(observer, "blocked_clients:", 0);
    int64_t start;
    int result;
    co_scope {
        result = co_spawn pop(session);
        co_await await_statistic(observer, "blocked_clients:", 1);
        start = coax_now();
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(-ECANCELED, result);
    return !may_have_given_up(start);
}

static co_async void withdrawn_pop_leaves_its_session_usable(void) {
    for (int attempt = 0; attempt < 5; attempt++) {
        coax_redis *session = co_await session_of(observer);
        co_defer co_await coax_redis_close(session);
        if (!co_await cancel_a_blocked_pop(session)) continue;
        CHECK_EQ(0, co_await statistic(observer, "blocked_clients:"));
        EXPECT("nil", session, "BLPOP", "jobs", 0.001);
        return;
    }
    CHECK(!"the pop was withdrawn");
}

static co_async void cancelled_subscribe(coax_sweep *sweep) {
    coax_redis *session;
    coax_redis_value channels[] = {coax_redis_value_of("a"), coax_redis_value_of("b")};
    int result;
    co_await coax_sweep_run(sweep, co_task(result = coax_redis_subscribe_values(
                                               observer, &session, NULL, channels, 2)));
    check_outcome(sweep, result);
    CHECK_EQ(!result, session != NULL);
    co_await coax_redis_close(session);
    co_await await_statistic(observer, "pubsub_channels:", 0);
}

static co_async int hear_up_to(coax_redis *session, int *heard, int last) {
    co_try co_await coax_redis_call(session, NULL, "SUBSCRIBE", "b", "c");
    if (*heard == last) return 0;
    co_try co_for (coax_redis_message message, coax_redis_messages(session)) {
        CHECK_EQ(++*heard, strtol(message.payload.data, NULL, 10));
        if (*heard == last) break;
    }
    return 0;
}

static co_async void publish_three(void) {
    for (int i = 1; i <= 3; i++) ASK(observer, "PUBLISH", "a", i);
}

static co_async void cancelled_listener(coax_sweep *sweep) {
    coax_redis *session;
    CHECK_EQ(0, co_await coax_redis_subscribe(observer, &session, NULL, "a"));
    int heard = 0;
    int result;
    co_scope {
        co_spawn publish_three();
        co_await coax_sweep_run(sweep, co_task(result = hear_up_to(session, &heard, 3)));
    }
    check_outcome(sweep, result);
    CHECK_EQ(0, co_await hear_up_to(session, &heard, 3));
    co_await coax_redis_close(session);
}

static co_async void late_reply_goes_to_nobody(void) {
    coax_redis *redis = co_await opened(url);
    CHECK_EQ(0, co_await get(redis, "b"));
    long connections = co_await statistic(observer, "total_connections_received:");
    int result;
    control("freeze");
    co_race (NULL) {
        result = co_spawn get(redis, "a");
        co_spawn coax_reschedule();
    }
    control("thaw");
    CHECK_EQ(-ECANCELED, result);
    CHECK_EQ(0, co_await get(redis, "b"));
    CHECK_EQ(connections, co_await statistic(observer, "total_connections_received:"));
    co_await coax_redis_close(redis);
}

static co_async void impatient_callers_still_get_connected(void) {
    coax_redis *redis = co_await opened(slow_url);
    coax_redis *holder_of_the_first_connection = co_await session_of(redis);
    for (int tries = 0; strcmp(ASK(observer, "GET", "arrived"), "yes") != 0; tries++) {
        CHECK(tries < 5000);
        co_timeout (2 * MS) { co_await coax_redis_call(redis, NULL, "SET", "arrived", "yes"); }
    }
    co_await coax_redis_close(holder_of_the_first_connection);
    co_await coax_redis_close(redis);
}

static co_async int listen_to(coax_redis *session) {
    co_try co_for (coax_redis_message message, coax_redis_messages(session))
        CHECK(!message.payload.data);
    return 0;
}

static co_async void close_overtakes_calls(void) {
    coax_redis *redis = co_await opened(url);
    coax_redis *session;
    CHECK_EQ(0, co_await coax_redis_subscribe(redis, &session, NULL, "quiet"));
    int results[5];
    co_scope {
        results[0] = co_spawn listen_to(session);
        results[1] = co_spawn pop(redis);
        co_await await_statistic(observer, "blocked_clients:", 1);
        results[2] = co_spawn get(redis, "a");
        results[3] = co_spawn get(redis, "a");
        results[4] = co_spawn pop(redis);
        co_await coax_redis_close(redis);
    }
    for (int i = 0; i < 5; i++) CHECK_EQ(i < 2 ? -ECONNRESET : -ENOTCONN, results[i]);
    co_await coax_redis_close(session);
}

static co_async void frozen_server_stalls_nothing(void) {
    coax_redis *redis;
    int results[4];
    CHECK_EQ(0, co_await get(observer, "a"));
    co_await withdrawn_pop_leaves_its_session_usable();
    control("freeze");
    coax_redis_value large[] = {coax_redis_value_of("ECHO"), coax_redis_bytes(pattern(), MIB / 2)};
    /* The server stays frozen until they have ended, so one that blocked the loop would hang. */
    co_timeout (200 * MS) {
        results[0] = co_spawn pop(observer);
        results[1] = co_spawn get(observer, "a");
        results[2] = co_spawn coax_redis_open(&redis, url, &options, NULL);
        results[3] = co_spawn coax_redis_call_values(observer, NULL, large, 2);
    }
    for (int i = 0; i < 4; i++) CHECK_EQ(-ETIMEDOUT, results[i]);
    coax_redis_options impatient = options;
    impatient.connect_timeout_ns = 20 * MS;
    CHECK_EQ(-ETIMEDOUT, co_await coax_redis_open(&redis, url, &impatient, NULL));
    control("thaw");
    CHECK_EQ(0, co_await get(observer, "b"));
    co_await await_statistic(observer, "blocked_clients:", 0);
}

/* The server has the command when its connection dies. Sent again, it would run. */
static co_async void lost_write_is_not_retried(void) {
    coax_redis *redis = co_await opened(url);
    coax_redis_reply reply;
    long id = strtol(ASK(redis, "CLIENT", "ID") + 1, NULL, 10);
    ASK(observer, "CLIENT", "PAUSE", 60000, "WRITE");
    coax_redis_value increment[] = {coax_redis_value_of("INCR"), coax_redis_value_of("once")};
    int result;
    co_scope {
        result = co_spawn coax_redis_call_values(redis, &reply, increment, 2);
        co_await await_statistic(observer, "blocked_clients:", 1);
        ASK(observer, "CLIENT", "KILL", "ID", id);
        ASK(observer, "CLIENT", "UNPAUSE");
    }
    CHECK_EQ(-ECONNRESET, result);
    CHECK(strstr(reply.error.message, "connection to Redis was lost"));
    EXPECT("nil", redis, "GET", "once");
    co_await coax_redis_close(redis);
}

struct load {
    long successes, failures;
    bool stops;
};

static co_async void keep_calling(struct load *load, int task) {
    for (int round = 0; !load->stops; round++) {
        char text[32];
        sprintf(text, "%d/%d", task, round);
        coax_redis_reply reply;
        int result = task % 20
                         ? co_await coax_redis_call(observer, &reply, "ECHO", text)
                         : co_await coax_redis_call(observer, &reply, "BLPOP", "missing", 0.001);
        if (result) CHECK(result == -ECONNRESET || result == -ENOTCONN);
        else CHECK_TEXT(task % 20 ? text : "nil", text_of(&reply));
        ++*(result ? &load->failures : &load->successes);
    }
}

static co_async void killed_and_restarted_under_load(void) {
    enum { TASKS = 100 };
    struct load load = {0};
    co_scope {
        for (int i = 0; i < TASKS; i++) co_spawn keep_calling(&load, i);
        for (int round = 0; round < 2; round++) {
            for (long goal = load.successes + 1000; load.successes < goal;) co_await coax_sleep(MS);
            control("kill");
            load.failures = 0;
            int64_t start = coax_now();
            EXPECT_ERROR(-ENOTCONN, "Connection refused", observer, "BLPOP", "missing", 0);
            do co_await coax_sleep(200 * MS);
            while (!load.failures);
            /* Attempts are 5 ms apart or more. */
            CHECK(load.failures < TASKS * (3 + (coax_now() - start) / (5 * MS)));
            control("start");
        }
        load.stops = true;
    }
}

static co_async void restart_while_idle_goes_unnoticed(void) {
    EXPECT("PONG", observer, "PING");
    co_await coax_redis_close(co_await session_of(observer));
    control("restart");
    EXPECT(":1", observer, "INCR", "fresh");
    EXPECT("nil", observer, "BLPOP", "jobs", 0.001);
}

#define STEP(call) (puts(#call), fflush(stdout), co_await call)

static co_async void all(void) {
    observer = co_await opened(url);
    ASK(observer, "FLUSHALL");
    co_await set_keys();
    STEP(sweep_cancellation(cancelled_open));
    STEP(sweep_cancellation(cancelled_call));
    STEP(sweep_cancellation(cancelled_transaction));
    STEP(sweep_cancellation(cancelled_pop));
    STEP(sweep_cancellation(cancelled_subscribe));
    STEP(sweep_cancellation(cancelled_listener));
    STEP(late_reply_goes_to_nobody());
    STEP(impatient_callers_still_get_connected());
    STEP(close_overtakes_calls());
    co_await await_statistic(observer, "blocked_clients:", 0);
    STEP(frozen_server_stalls_nothing());
    STEP(lost_write_is_not_retried());
    STEP(killed_and_restarted_under_load());
    STEP(restart_while_idle_goes_unnoticed());
    co_await coax_redis_close(observer);
}

int main(int argc, char **argv) {
    read_arguments(argc, argv);
    RUN(all());
}
