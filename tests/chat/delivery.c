/* A user writes to itself through the handler, the journal and SQLite, with shuffled tasks. The
 * first visit is cut short: cancelled at each of its suspensions, or reset. The second repeats its
 * sends. Each message must then be stored once and in order, and come again until it was acked. */
#include "check.h"

#include "common/lines.h"
#include "common/system.h"
#include "server/connection.h"
#include "server/feed.h"
#include "server/journal.h"
#include "server/roster.h"
#include "store/schema.h"

#include <coax/testing.h>

/* A message's number is its text, its key and its request's id. Its ack has the negative id. */
enum { FIRST_VISIT = 5, SECOND_VISIT = 6, SETUP_ID = 100 };

static struct server server = {.options = {.threads = 1, .heartbeat_seconds = 60}};
static coax_server_loop loop;
static struct worker worker = {.server = &server, .loop = &loop};

struct user {
    char name[16];
    struct token token;
    int stored, shown, acked; /* the last number of which the user knows that */
};

static co_async struct user new_user(void) {
    static int count;
    struct user user = {0};
    snprintf(user.name, sizeof user.name, "user%d", count++);
    CHECK_EQ(0, co_await store_add_user(worker.db, user.name, ""));
    CHECK_EQ(0, co_await store_new_token(worker.db, &user.token, user.name, INT64_MAX));
    return user;
}

static int send_requests(coax_stream *client, const struct user *user, int count) {
    co_try send_line(client, json_pack("{s:i, s:s, s:s}", "id", SETUP_ID, "op", "resume", "token",
                                       user->token.text));
    co_try send_line(
        client, json_pack("{s:i, s:s, s:s}", "id", SETUP_ID, "op", "join", "room", user->name));
    for (int i = 1; i <= count; i++) {
        const char number[] = {(char)('0' + i), 0};
        co_try send_line(client, json_pack("{s:i, s:s, s:s, s:s, s:s}", "id", i, "op",
                                           i % 2 ? "send" : "post", i % 2 ? "to" : "room",
                                           user->name, "text", number, "key", number));
    }
    return 0;
}

static co_async int talk(coax_stream *client, struct user *user, int count) {
    co_defer co_await coax_close(client);
    co_try send_requests(client, user, count);
    for (int answered = 0, last = 0; user->acked < count;) {
        json_t *line;
        co_try co_await read_line(client, &line);
        co_defer json_decref(line);
        int id = (int)integer_in(line, "id");
        bool is_ok = json_is_true(json_object_get(line, "ok"));
        if (id > 0 && id != SETUP_ID) {
            CHECK_EQ(++answered, id);
            if (is_ok) user->stored = id;
        } else if (id < 0 && is_ok) {
            user->acked = -id;
        } else if (json_object_get(line, "text")) {
            int number = *text_in(line, "text").data - '0';
            CHECK(last ? number == last + 1 : number > user->acked && number <= user->shown + 1);
            user->shown = last = number;
            co_try send_line(client, json_pack("{s:i, s:s, s:O}", "id", -number, "op", "ack", "seq",
                                               json_object_get(line, "seq")));
        }
    }
    return 0;
}

static co_async void serve(coax_stream *peer, coax_sweep *sweep) {
    if (sweep) co_await coax_sweep_run(sweep, co_task(serve_connection(peer, &worker)));
    else co_await serve_connection(peer, &worker);
}

/* Returns how many of the user's messages the log has. */
static co_async int check_log(const struct user *user) {
    coax_sql_result log;
    CHECK_EQ(0, co_await coax_sql_query(
                    worker.db, &log, "SELECT send_key FROM chat_log WHERE sender = $1 ORDER BY seq",
                    user->name));
    co_defer coax_sql_result_free(&log);
    for (size_t i = 0; i < log.count; i++) CHECK_EQ(i + 1, *coax_sql_text(log.rows[i], 0) - '0');
    return (int)log.count;
}

static co_async int visit(struct user *user, int count, coax_faults faults, coax_sweep *sweep) {
    coax_stream *client, *peer;
    CHECK_EQ(0, coax_memory_pair(&client, &peer, faults));
    int result;
    co_scope {
        co_spawn serve(peer, sweep);
        result = co_await talk(client, user, count);
    }
    co_for (struct connection *left, all_connections(&worker)) CHECK(!left);
    CHECK_EQ(0, server.connections);
    CHECK(co_await check_log(user) >= user->stored);
    return result;
}

static co_async void visit_twice(coax_faults faults, coax_sweep *sweep) {
    struct user user = co_await new_user();
    co_await visit(&user, FIRST_VISIT, faults, sweep);
    faults.reset_after = 0;
    CHECK_EQ(0, co_await visit(&user, SECOND_VISIT, faults, NULL));
    CHECK_EQ(SECOND_VISIT, user.stored);
    CHECK_EQ(SECOND_VISIT, co_await check_log(&user));
}

static co_async void with_cancellation(coax_sweep *sweep) {
    co_await visit_twice((coax_faults){0}, sweep);
}

static co_async int with_a_reset(void *data) {
    (void)data;
    co_await visit_twice((coax_faults){.read_max = 200,
                                       .delay_max_ns = COAX_MILLISECOND / 10,
                                       .capacity = 64,
                                       .reset_after = 1 + coax_test_random(800)},
                         NULL);
    return 0;
}

co_async int main(void) {
    co_try prepare_process();
    STAILQ_INIT(&worker.journal.queue);
    worker.presence.changed = json_object();
    co_defer json_decref(worker.presence.changed);
    server.committing = coax_channel_new_shared(char, 1);
    co_defer coax_channel_free(server.committing);
    co_try co_await store_open(&worker.db, "sqlite::memory:", POOL_SIZE_MIN);
    co_defer co_await coax_sql_close(worker.db);
    co_try co_await feed_start(&worker);

    co_scope {
        co_spawn journal_run(&worker);
        co_try co_await coax_explore(60, with_a_reset, NULL);
        coax_use_virtual_clock(true);
        coax_shuffle(0);
        CHECK(co_await coax_sweep_cancellation(with_cancellation, NULL) > 2 * FIRST_VISIT);
        coax_cancel(co_this_scope);
    }
    return 0;
}
