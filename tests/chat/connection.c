/* The connection handler, on the virtual clock, with shuffled tasks and bytes that trickle. Replies
 * keep their order, silence ends the connection, and a reset at any byte leaves nothing behind. */
#include "check.h"

#include "common/lines.h"
#include "common/system.h"
#include "server/connection.h"
#include "server/roster.h"

#include <coax/testing.h>
#include <errno.h>
#include <string.h>

enum { REQUEST_COUNT = 6, HEARTBEAT_SECONDS = 60 };

static const char requests[] =
    "{\"id\":1,\"op\":\"ping\",\"x\":\"}\\\"\"}{\"id\":2,\"op\":\"send\"}{\"id\":3,\"op\":\"ping\"}"
    "\r\n{\"id\":4,\"op\":}{\"id\":5,\"op\":\"ack\"} {\"id\":6,\"op\":\"ping\"}";
static const bool is_ok[REQUEST_COUNT] = {true, false, true, false, false, true};

static struct server server = {.options.heartbeat_seconds = HEARTBEAT_SECONDS};
static struct worker worker = {.server = &server};

static co_async int check_replies(coax_stream *client) {
    int64_t start = coax_now();
    for (int i = 0; i <= REQUEST_COUNT; i++) {
        json_t *line;
        co_try co_await read_line(client, &line);
        co_defer json_decref(line);
        if (i == REQUEST_COUNT) {
            CHECK_TEXT("silent for too long", text_in(line, "reason").data);
        } else {
            CHECK_EQ(i + 1, integer_in(line, "id"));
            CHECK_EQ(is_ok[i], json_is_true(json_object_get(line, "ok")));
        }
    }
    CHECK(coax_now() - start >= 2 * HEARTBEAT_SECONDS * COAX_SECOND);
    return 0;
}

static co_async int scenario(void *data) {
    const coax_faults *faults = data;
    coax_stream *client, *peer;
    co_try coax_memory_pair(&client, &peer, *faults);
    co_defer co_await coax_close(client);
    int result;
    co_scope {
        co_spawn serve_connection(peer, &worker);
        co_try coax_send(client, requests, strlen(requests));
        result = co_await check_replies(client);
    }
    CHECK_EQ(faults->reset_after ? -ECONNRESET : 0, result);
    co_for (struct connection *left, all_connections(&worker)) CHECK(!left);
    CHECK_EQ(0, server.connections);
    return 0;
}

co_async int main(void) {
    co_try prepare_process();
    co_try co_await coax_explore(100, scenario, &(coax_faults){0});
    coax_faults slow = {.read_max = 9, .delay_max_ns = COAX_MILLISECOND, .capacity = 64};
    co_try co_await coax_explore(100, scenario, &slow);
    for (slow.reset_after = 1; slow.reset_after < 2 * sizeof requests; slow.reset_after += 7)
        co_try co_await coax_explore(3, scenario, &slow);
    return 0;
}
