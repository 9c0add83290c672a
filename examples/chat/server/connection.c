/* Each request is a task, but they take effect, and are answered, in the order in which they came.
 * Sends and acks in a row run side by side, so that they can share a commit. Others run alone. */
#include "server/connection.h"

#include "server/delivery.h"
#include "server/holds.h"
#include "server/journal.h"
#include "server/operations.h"
#include "server/origins.h"
#include "server/output.h"
#include "server/roster.h"
#include "server/sessions.h"

#include <errno.h>

#define LINGER COAX_SECOND

enum {
    IN_PROGRESS_MAX = 128,
    BYTES_IN_PROGRESS_MAX = 128 * 1024,
    /* The heartbeats that may pass without a request. */
    SILENCE_MAX = 5,
    SILENCE_BEFORE_LOGIN_MAX = 2,
};

void ping_if_silent(struct connection *connection) {
    has_rights(connection); /* tells it if its token has expired */
    if (!connection->has_spoken) notify(connection, "ping", NULL);
    connection->has_spoken = false;
}

void end_if_drained(struct connection *connection) {
    if (connection->worker->is_draining && connection->answered == connection->started)
        coax_cancel(connection->scope);
}

static void expect_a_request(struct connection *connection) {
    int64_t beats = connection->is_logged_in ? SILENCE_MAX : SILENCE_BEFORE_LOGIN_MAX;
    int64_t seconds = beats * connection->worker->server->options.heartbeat_seconds;
    coax_set_deadline(connection->scope, coax_now() + seconds * COAX_SECOND);
    connection->has_spoken = true;
}

static co_async int await_answers(struct connection *connection, int unanswered_max) {
    while ((uint16_t)(connection->started - connection->answered) > unanswered_max)
        co_try co_await await_change(connection);
    return 0;
}

/* Tasks need not run in the order in which they were started, and must keep it even if cancelled.
 */
static co_async void await_turn(struct connection *connection, const uint16_t *count,
                                uint16_t turn) {
    co_shield {
        while (*count != turn) co_await await_change(connection);
    }
}

static co_async void answer(struct request request, const struct operation *operation,
                            uint16_t turn, uint32_t size) {
    struct connection *connection = request.connection;
    co_await await_turn(connection, &connection->begun, turn);
    connection->begun++;
    announce_change(connection);
    int result = coax_cancelled();
    if (!result && operation) result = co_await perform(operation, &request);
    json_t *reply = request_finish(&request, result);
    expect_a_request(connection);

    co_await await_turn(connection, &connection->answered, turn);
    co_await write_line(connection, reply);
    connection->answered++;
    connection->bytes_in_progress -= size;
    announce_change(connection);
    start_catching_up(connection); /* only now, so that the reply to a login comes first */
    end_if_drained(connection);
}

/* Apart from answer, so that a crowd of logins leaves no gaps among the idle users' memory. */
static co_async void answer_large(struct request request, const struct operation *operation,
                                  uint16_t turn, uint32_t size) {
    struct hold hold = {.connection = request.connection};
    co_defer hold_release(&hold);
    hold_raise(&hold, size);
    co_await answer(request, operation, turn, size);
}

/* Waits until the request may begin, and then for its end if it must run alone. */
static co_async int start_request(struct connection *connection, const struct frame *frame) {
    struct request request = request_parse(connection, *frame);
    const struct operation *operation = find_operation(&request);
    bool runs_alone = !operation || !operation->is_pipelined;
    bool is_full = connection->bytes_in_progress > BYTES_IN_PROGRESS_MAX;
    int error = co_await await_answers(connection, runs_alone || is_full ? 0 : IN_PROGRESS_MAX - 1);
    if (error && connection->is_evicted) { /* the request is still told why */
        co_shield { error = co_await await_answers(connection, 0); }
    }
    if (error || connection->worker->is_draining) {
        json_decref(request_finish(&request, 0));
        return error ? error : -ESHUTDOWN;
    }
    uint16_t turn = connection->started++;
    uint32_t size = frame->text.size;
    connection->bytes_in_progress += size;
    if (size > UNCOUNTED_SIZE_MAX)
        coax_start(connection->scope, co_task(answer_large(request, operation, turn, size)));
    else coax_start(connection->scope, co_task(answer(request, operation, turn, size)));
    return runs_alone ? co_await await_answers(connection, 0) : 0;
}

/* Requests that came together share a buffer, which stays as large as the largest made it. */
static co_async int read_burst(struct connection *connection) {
    /* One block, of a size that idle connections do not keep, so that it leaves no gaps. */
    struct {
        struct hold hold;
        struct frame frame;
    } now = {.hold.connection = connection};
    co_defer hold_release(&now.hold);
    while (co_try co_await skip_blanks(connection->peer)) {
        co_try co_await read_frame(&now.hold, &now.frame);
        if (!now.frame.is_blank) co_try co_await start_request(connection, &now.frame);
        if (now.frame.is_past_limit) return -EMSGSIZE;
        if (!now.frame.is_followed) hold_release(&now.hold);
        if (now.frame.fault) co_try co_await skip_debris(connection->peer);
        if (!now.frame.is_followed) break;
    }
    return 0;
}

/* The peer has finished sending, but may still be reading what is due to it. */
static co_async int send_what_is_due(struct connection *connection) {
    co_try co_await await_answers(connection, 0);
    if (connection->is_logged_in) co_try co_await journal_sync(connection);
    return co_await await_caught_up(connection);
}

/* Returns why it ended. An idle connection waits here, under as few frames as can be. */
static co_async int converse(struct connection *connection) {
    int result;
    co_scope {
        connection->scope = co_this_scope;
        roster_add(connection);
        expect_a_request(connection);
        end_if_drained(connection);
        for (coax_view input; (result = co_await coax_peek(connection->peer, &input, 1)) > 0;)
            if ((result = co_await read_burst(connection)) < 0) break;
        if (result == 0) result = co_await send_what_is_due(connection);

        co_shield { co_await await_answers(connection, 0); }
        session_end(connection);
        roster_remove(connection);
        coax_cancel(co_this_scope);
    }
    return result;
}

static co_async bool admit(struct connection *connection) {
    coax_tls_config *tls = connection->worker->server->tls;
    if (origin_enter(connection))
        return !tls || co_await coax_tls_start_server(connection->peer, tls) == 0;
    if (!tls) notify(connection, "goodbye", "too many connections from this address");
    return false;
}

static co_async int take_leave(struct connection *connection, int reason) {
    if (!reason) return 0;
    if (connection->worker->is_draining) notify(connection, "goodbye", "the server is stopping");
    else if (connection->is_evicted) notify(connection, "goodbye", EVICTED_REASON);
    else if (reason == -ETIMEDOUT) notify(connection, "goodbye", "silent for too long");

    if (connection->is_evicted) { /* its memory no longer counts, so it must not be kept */
        co_try coax_set_option(connection->peer, COAX_CLOSE_TIMEOUT, 0);
        if (has_long_queue(connection)) return 0;
    }

    /* Closing while the peer still sends would reset the connection, and could destroy that. */
    co_timeout (LINGER) {
        co_try co_await coax_shutdown(connection->peer);
        for (coax_view ignored; co_try co_await coax_read_some(connection->peer, &ignored);)
            continue;
    }
    return 0;
}

/* Peers vanish and fail their handshakes all the time. That is not worth a line in the log, so the
 * handler closes the stream itself and returns no error. */
co_async int serve_connection(coax_stream *peer, void *data) {
    struct connection connection = {.worker = data, .peer = peer, .origin = origin_of(peer)};
    co_defer origin_leave(&connection);
    co_defer co_await coax_close(connection.peer);
    if (!co_await admit(&connection)) return 0;
    int reason = co_await converse(&connection);
    co_await take_leave(&connection, reason);
    return 0;
}
