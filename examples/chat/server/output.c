#include "server/output.h"

#include "server/holds.h"

#include <errno.h>
#include <stdlib.h>

enum { QUEUE_MAX = 128 * 1024 };

static bool enqueue(struct connection *connection, struct line line) {
    return coax_unsent(connection->peer) + line.size <= QUEUE_MAX &&
           coax_send(connection->peer, line.data, line.size) == 0;
}

bool has_long_queue(const struct connection *connection) {
    return coax_unsent(connection->peer) > UNCOUNTED_SIZE_MAX;
}

static co_async int await_flush_or_change(struct connection *connection) {
    int flushed;
    co_race (NULL) {
        flushed = co_spawn coax_flush(connection->peer);
        co_spawn await_change(connection);
    }
    return flushed == -ECANCELED ? coax_cancelled() : flushed;
}

/* A long queue counts double, as its buffers keep what has been sent. */
static co_async void watch_queue(struct connection *connection) {
    struct hold hold = {.connection = connection};
    co_defer hold_release(&hold);
    while (has_long_queue(connection)) {
        hold_raise(&hold, 2 * coax_unsent(connection->peer));
        if (co_await await_flush_or_change(connection) < 0) break;
    }
    connection->is_queue_watched = false;
}

static void watch_queue_if_long(struct connection *connection) {
    if (!has_long_queue(connection)) return;
    if (connection->is_queue_watched) announce_change(connection);
    else coax_start(connection->scope, co_task(watch_queue(connection)));
    connection->is_queue_watched = true;
}

bool try_queue(struct connection *connection, struct line line) {
    bool is_queued = enqueue(connection, line);
    watch_queue_if_long(connection);
    return is_queued;
}

co_async int write_line(struct connection *connection, json_t *object) {
    struct line line = line_of(object);
    co_defer free(line.data);
    if (try_queue(connection, line)) return 0;
    struct hold hold = {.connection = connection};
    co_defer hold_release(&hold);
    hold_raise(&hold, line.size + QUEUE_MAX); /* replies or a page wait behind it */
    int error = co_await coax_write(connection->peer, line.data, line.size);
    if (error) coax_cancel(connection->scope);
    else watch_queue_if_long(connection);
    return error;
}

void notify(struct connection *connection, const char *event, const char *reason) {
    struct line line = line_of(json_pack("{s:s, s:s*}", "event", event, "reason", reason));
    enqueue(connection, line);
    free(line.data);
}
