/* Values, pipelining, sessions and subscriptions, on a server that stays up. */
#include "support.h"
#include "turns.h"

static coax_redis *redis;

static co_async void values(void) {
    EXPECT("nil", redis, "GET", "missing");
    EXPECT("OK", redis, "SET", "a key", "%s \"b\"\r\nFLUSHALL\r\n");
    EXPECT("%s \"b\"\r\nFLUSHALL\r\n", redis, "GET", "a key");
    EXPECT(":7", redis, "RPUSH", "list", "", INT64_MIN, UINT64_MAX, 0.1, 0.1 + 0.2, 1e300,
           ((coax_view){"abc", 2}));
    EXPECT("[ -9223372036854775808 18446744073709551615 0.1 0.30000000000000004 1e+300 ab]", redis,
           "LRANGE", "list", 0, -1);
    EXPECT(":-9223372036854775808", redis, "INCRBY", "number", INT64_MIN);
    EXPECT("[]", redis, "LRANGE", "missing", 0, -1);
    EXPECT("[[[[[[[[[[:1 []]] nil]]]]]]] *x]", redis, "EVAL",
           "return {{{{{{{{{{1, {}}}, false}}}}}}}, '*x'}", 0);
    CHECK_EQ(0, co_await coax_redis_call(redis, NULL, "COMMAND", "DOCS"));
    EXPECT_ERROR(-COAX_EREDIS, "WRONGTYPE Operation against", redis, "GET", "list");
    EXPECT_ERROR(-COAX_EREDIS, "ERR unknown command 'GET x'", redis, "GET x");
    EXPECT_ERROR(-EINVAL, "NULL", redis, "GET", (char *)NULL);
    EXPECT_ERROR(-EMSGSIZE, "1 GiB", redis, "SET", "k", coax_redis_bytes("", SIZE_MAX));
    CHECK_EQ(-EINVAL, co_await coax_redis_call_values(redis, NULL, NULL, 0));
}

static co_async void round_trip(coax_redis *on, size_t size) {
    coax_redis_reply reply;
    CHECK_EQ(0, co_await coax_redis_call(on, &reply, "ECHO", coax_redis_bytes(pattern(), size)));
    CHECK_EQ(size, reply.value.size);
    CHECK(is_pattern(reply.value.data, 0, size) && !reply.value.data[size]);
    coax_redis_reply_free(&reply);
}

static co_async void sizes(void) {
    for (size_t edge = 0; edge <= 64 * (size_t)KIB; edge += 8 * (size_t)KIB)
        for (size_t size = edge ? edge - 12 : 0; size < edge + 2; size++)
            co_await round_trip(redis, size);
    co_scope {
        for (size_t size = 1; size < TOO_MUCH; size *= 3) co_spawn round_trip(redis, size);
    }
}

static co_async void large_and_small_share_a_session(void) {
    coax_redis *session = co_await session_of(redis);
    co_scope {
        for (size_t i = 0; i < 60; i++) {
            co_spawn round_trip(session, i % 20 ? i : 3 * (size_t)MIB + i);
            co_await coax_sleep(MS / 4);
        }
    }
    int result;
    co_scope {
        result = co_spawn coax_redis_call_values(
            session, NULL, COAX__REDIS("ECHO", coax_redis_bytes(pattern(), 2 * (size_t)MIB)));
        co_await coax_redis_close(session);
    }
    CHECK_EQ(-ENOTCONN, result);
}

static co_async bool echoes_a_large_value_in_short_turns(void) {
    enum { SIZE = 64 * MIB };
    char *value = malloc(SIZE);
    co_defer free(value);
    int64_t start = thread_time();
    memset(value, 'x', SIZE);
    int64_t one_copy = thread_time() - start;
    int64_t longest = 0;
    coax_redis_reply reply;
    co_scope {
        co_spawn watch_turns(&longest);
        CHECK_EQ(0, co_await coax_redis_call(redis, &reply, "ECHO", coax_redis_bytes(value, SIZE)));
        co_await coax_sleep(2 * MS);
        coax_cancel(co_this_scope);
    }
    CHECK(reply.value.size == SIZE && memcmp(reply.value.data, value, SIZE) == 0);
    coax_redis_reply_free(&reply);
    printf("longest turn: %.1f ms; one copy: %.1f ms\n", (double)longest / MS,
           (double)one_copy / MS);
    return longest < one_copy + 20 * MS;
}

/* A virtual machine's pause counts as the thread's own time, but only a fault comes every time. */
static co_async void a_large_value_is_not_copied_in_one_turn(void) {
    for (int run = 1; !co_await echoes_a_large_value_in_short_turns(); run++) CHECK(run < 5);
}

static co_async void many_arguments(void) {
    enum { COUNT = 20000 };
    static coax_redis_value arguments[2 + COUNT];
    arguments[0] = coax_redis_value_of("RPUSH");
    arguments[1] = coax_redis_value_of("long");
    for (int i = 0; i < COUNT; i++) arguments[2 + i] = coax_redis_value_of(i);
    CHECK_TEXT(":20000", co_await answer(redis, arguments, 2 + COUNT));
    coax_redis_reply reply;
    CHECK_EQ(0, co_await coax_redis_call(redis, &reply, "LRANGE", "long", 0, -1));
    CHECK_EQ(COUNT, reply.value.count);
    for (int i = 0; i < COUNT; i++) CHECK_EQ(i, strtol(reply.value.elements[i].data, NULL, 10));
    coax_redis_reply_free(&reply);
}

/* Every third task fails and every third is cancelled, again and again. */
static co_async void neighbour(int task) {
    for (int round = 0; round < 5; round++) {
        char text[32];
        sprintf(text, "%d/%d", task, round);
        if (task % 3 == 1) EXPECT_ERROR(-COAX_EREDIS, "ERR wrong number", redis, "ECHO");
        if (task % 3 == 2) {
            co_race (NULL) {
                co_spawn coax_redis_call_values(redis, NULL, COAX__REDIS("ECHO", "cancelled"));
                co_spawn coax_reschedule();
            }
        }
        EXPECT(text, redis, "ECHO", text);
    }
}

static co_async void tasks_share_one_connection(void) {
    long connections = co_await statistic(redis, "total_connections_received:");
    long reads = co_await statistic(redis, "total_reads_processed:");
    co_scope {
        for (int i = 0; i < 1000; i++) co_spawn neighbour(i);
    }
    CHECK_EQ(connections, co_await statistic(redis, "total_connections_received:"));
    CHECK(co_await statistic(redis, "total_reads_processed:") - reads < 2500);
}

static co_async void expect_turn(coax_redis *client, int turn) {
    CHECK_EQ(turn, strtol(ASK(client, "INCR", "turn") + 1, NULL, 10));
}

static co_async void order_holds_while_connecting(void) {
    coax_redis *client = co_await opened(url);
    co_scope {
        for (int turn = 1; turn <= 1000; turn++) {
            co_spawn expect_turn(client, turn);
            if (turn % 3 == 0) co_await coax_reschedule();
        }
    }
    co_await coax_redis_close(client);
}

static co_async void pop(void) { EXPECT("[jobs job]", redis, "blpop", "jobs", 0); }

static co_async void read_stream(void) {
    EXPECT("[[log [[1-1 [a b]]]]]", redis, "XREAD", "block", 0, "STREAMS", "log", "$");
}

static co_async void blocked_tasks_hold_nobody_up(void) {
    co_scope {
        co_spawn read_stream();
        for (int i = 0; i < 50; i++) co_spawn pop();
        co_await await_statistic(redis, "blocked_clients:", 51);
        for (int i = 0; i < 50; i++) ASK(redis, "RPUSH", "jobs", "job");
        ASK(redis, "XADD", "log", "1-1", "a", "b");
    }
    long connections = co_await statistic(redis, "total_connections_received:");
    EXPECT("nil", redis, "BLPOP", "jobs", 0.001);
    CHECK_EQ(connections, co_await statistic(redis, "total_connections_received:"));
}

static co_async void state_needs_a_session(void) {
    static const char *const names[] = {"MULTI", "watch", "Select", "AUTH",
                                        "QUIT",  "RESET", "WAIT",   "SUBSCRIBE"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        EXPECT_ERROR(-EINVAL, "coax_redis_acquire", redis, names[i], "1");
    EXPECT_ERROR(-EINVAL, "CLIENT REPLY is not supported", redis, "client", "reply", "off");
    EXPECT_ERROR(-EINVAL, "HELLO is not supported", redis, "HELLO", 3);
    EXPECT_ERROR(-EINVAL, "MONITOR is not supported", redis, "MONITOR");
}

static co_async void add_one_if_unchanged(void) {
    coax_redis *session = co_await session_of(redis);
    do {
        ASK(session, "WATCH", "count");
        long count = strtol(ASK(session, "GET", "count"), NULL, 10);
        ASK(session, "MULTI");
        EXPECT("QUEUED", session, "SET", "count", count + 1);
    } while (strcmp(ASK(session, "EXEC"), "nil") == 0);
    co_await coax_redis_close(session);
}

static co_async void transactions(void) {
    co_scope {
        for (int i = 0; i < 10; i++) co_spawn add_one_if_unchanged();
    }
    EXPECT("10", redis, "GET", "count");

    coax_redis *session = co_await session_of(redis);
    long id = strtol(ASK(session, "CLIENT", "ID") + 1, NULL, 10);
    ASK(session, "MULTI");
    ASK(session, "INCR", "count");
    ASK(session, "BLPOP", "missing", 0);
    ASK(session, "INCR", "a key");
    EXPECT_ERROR(-EINVAL, "cannot subscribe", session, "SUBSCRIBE", "a");
    EXPECT("10", redis, "GET", "count");
    EXPECT("[:11 nil -ERR value is not an integer or out of range]", session, "EXEC");
    co_await coax_redis_close(session);
    session = co_await session_of(redis);
    CHECK_EQ(id, strtol(ASK(session, "CLIENT", "ID") + 1, NULL, 10));
    co_await coax_redis_close(session);
}

static co_async void next_session_sees_nothing_of(const char *name, const char *argument) {
    coax_redis *session = co_await session_of(redis);
    if (argument) ASK(session, name, argument);
    else ASK(session, name);
    co_await coax_redis_call(session, NULL, "DISCARD", "with a wrong argument");
    co_await coax_redis_close(session);
    ASK(redis, "SET", "1", "changed");
    session = co_await session_of(redis);
    EXPECT("OK", session, "MULTI");
    ASK(session, "GET", "1");
    EXPECT("[changed]", session, "EXEC");
    co_await coax_redis_close(session);
}

/* Subscriptions */

static co_async void expect_message(coax_redis *session, const char *channel, const char *payload,
                                    const char *matched) {
    int status;
    co_for (coax_redis_message message, coax_redis_messages(session), &status) {
        CHECK(holds(message.channel, channel));
        CHECK_TEXT(payload, message.payload.data);
        CHECK(matched ? holds(message.pattern, matched) : !message.pattern.data);
        return;
    }
    CHECK_TEXT("a message", coax_strerror(status));
}

static co_async void channels_change_under_a_reader(void) {
    coax_redis *session;
    CHECK_EQ(0, co_await coax_redis_subscribe(redis, &session, NULL, "a", "b"));
    EXPECT(":1", redis, "PUBLISH", "b", "first");
    co_await expect_message(session, "b", "first", NULL);
    co_scope {
        co_spawn expect_message(session, "news.c", "second", "news.*");
        EXPECT("[unsubscribe b :0]", session, "UNSUBSCRIBE", "a", "b");
        EXPECT("message", session, "PING", "message");
        ASK(session, "PSUBSCRIBE", "news.*");
        EXPECT(":0", redis, "PUBLISH", "a", "unheard");
        EXPECT(":1", redis, "PUBLISH", "news.c", "second");
    }
    EXPECT_ERROR(-EINVAL, "has subscribed", session, "GET", "a");
    EXPECT_ERROR(-EINVAL, "needs a channel", session, "UNSUBSCRIBE");
    ASK(redis, "PUBLISH", "news.d", "read on behalf of a command");
    EXPECT("[pong ]", session, "PING");
    co_await expect_message(session, "news.d", "read on behalf of a command", "news.*");
    ASK(redis, "PUBLISH", "news.e", "never taken");
    ASK(session, "PING");
    co_await coax_redis_close(session);
    co_await await_statistic(redis, "pubsub_patterns:", 0);
}

static co_async void publish(int number) { ASK(redis, "PUBLISH", "numbers", number); }

static co_async void messages_keep_their_order(void) {
    coax_redis *session;
    CHECK_EQ(0, co_await coax_redis_subscribe(redis, &session, NULL, "numbers"));
    int next = 0;
    int status;
    co_scope {
        for (int i = 0; i < 3000; i++) co_spawn publish(i);
    }
    /* Killing it drops what the server has not yet written. */
    while (!strstr(ASK(redis, "CLIENT", "LIST", "TYPE", "pubsub"), " obl=0 oll=0 "))
        co_await coax_sleep(MS);
    EXPECT(":1", redis, "CLIENT", "KILL", "TYPE", "pubsub");
    co_for (coax_redis_message message, coax_redis_messages(session), &status)
        CHECK_EQ(next++, strtol(message.payload.data, NULL, 10));
    CHECK_EQ(3000, next);
    CHECK_EQ(-ECONNRESET, status);
    EXPECT_ERROR(-ENOTCONN, "lost its connection", session, "SUBSCRIBE", "a");
    co_await coax_redis_close(session);
}

static co_async void all(void) {
    redis = co_await opened(url);
    ASK(redis, "FLUSHALL");
    co_await values();
    co_await sizes();
    co_await large_and_small_share_a_session();
    if (getenv("WITHOUT_SANITIZER")) co_await a_large_value_is_not_copied_in_one_turn();
    co_await many_arguments();
    co_await tasks_share_one_connection();
    co_await order_holds_while_connecting();
    co_await blocked_tasks_hold_nobody_up();
    co_await state_needs_a_session();
    co_await transactions();
    co_await next_session_sees_nothing_of("MULTI", NULL);
    co_await next_session_sees_nothing_of("WATCH", "1");
    co_await next_session_sees_nothing_of("SELECT", "1");
    co_await next_session_sees_nothing_of("SUBSCRIBE", "1");
    co_await channels_change_under_a_reader();
    co_await messages_keep_their_order();
    co_await coax_redis_close(redis);
}

int main(int argc, char **argv) {
    read_arguments(argc, argv);
    RUN(all());
}
