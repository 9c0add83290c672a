/* The connection to the server. Each new one resumes the login and repeats the pending request. */
#include "client/client.h"

#include "common/lines.h"
#include "common/protocol.h"
#include "common/text.h"

#include <errno.h>
#include <sodium.h>
#include <stdbool.h>
#include <string.h>

#define SILENCE (20 * COAX_SECOND)
#define PAUSE_MIN (100 * COAX_MILLISECOND)
#define PAUSE_MAX (5 * COAX_SECOND)

/* The ids of requests. Acks and pings have none. */
enum { PENDING = 1, RESUMING };

static bool is_op(const json_t *request, const char *op) {
    return strcmp(text_in(request, "op").data, op) == 0;
}

/* A send that fails is noticed by the reader, which reconnects. */
static void send_pending(struct client *client) {
    if (client->server && client->pending) send_line(client->server, json_incref(client->pending));
}

co_async int call(struct client *client, json_t *request) {
    co_defer json_decref(request);
    json_object_set_new(request, "id", json_integer(PENDING));
    client->pending = request;
    co_defer client->pending = NULL;
    coax_event_clear(&client->is_answered);
    send_pending(client);
    return co_await coax_event_wait(&client->is_answered);
}

static void keep_token(struct client *client, json_t *token) {
    json_decref(client->token);
    client->token = json_incref(token);
}

/* A message is acknowledged only once it has been shown. Even a seq that came before is shown: a
 * database that is restored from a backup gives its numbers out again, to other messages. */
static int take_message(struct client *client, const json_t *message) {
    co_try show_message(message);
    if (is_op(client->pending, "login")) return 0; /* the ack would be the next user's */
    json_int_t seq = integer_in(message, "seq");
    return send_line(client->server, json_pack("{s:s, s:I}", "op", "ack", "seq", seq));
}

static int take_event(struct client *client, const json_t *event, const char *kind) {
    if (strcmp(kind, "message") == 0) return take_message(client, event);
    if (strcmp(kind, "ping") == 0)
        return send_line(client->server, json_pack("{s:s}", "op", "ping"));
    if (strcmp(kind, "logged_out") == 0) keep_token(client, NULL);
    return show_notice(kind, text_in(event, "reason").data);
}

static int take_reply(struct client *client, json_t *reply) {
    const char *error = text_in(reply, "error").data;
    int64_t id = integer_in(reply, "id");
    if (strncmp(error, TRY_AGAIN, strlen(TRY_AGAIN)) == 0) return -EAGAIN;
    if (id == RESUMING && *error) {
        keep_token(client, NULL);
        return show_notice("log in again", error);
    }
    const json_t *request = client->pending;
    if (id != PENDING || !request) return 0;
    if (is_op(request, "login") || is_op(request, "logout"))
        keep_token(client, json_object_get(reply, "token"));
    client->pending = NULL;
    coax_event_set(&client->is_answered);
    return show_reply(request, reply);
}

/* After a silence it pings, and after another it gives up. */
static co_async int hear(coax_stream *server, json_t **out) {
    int result;
    co_timeout (SILENCE) { result = co_await read_line(server, out); }
    if (result != -ETIMEDOUT) return result;
    co_try send_line(server, json_pack("{s:s}", "op", "ping"));
    co_timeout (SILENCE) { result = co_await read_line(server, out); }
    return result;
}

static co_async int use_connection(struct client *client) {
    coax_stream *server;
    co_timeout (SILENCE) {
        if (client->tls) co_try co_await coax_tls_connect(&server, client->address, client->tls);
        else co_try co_await coax_connect(&server, client->address);
    }
    client->server = server;
    co_defer co_await coax_close(server);
    co_defer client->server = NULL;
    co_try show_notice("connected", client->address);

    if (client->token)
        send_line(server, json_pack("{s:i, s:s, s:O}", "id", RESUMING, "op", "resume", "token",
                                    client->token));
    send_pending(client);
    for (;;) {
        json_t *line;
        co_try co_await hear(server, &line);
        co_defer json_decref(line);
        const char *event = text_in(line, "event").data;
        if (*event) co_try take_event(client, line, event);
        else co_try take_reply(client, line);
    }
}

co_async int stay_connected(struct client *client) {
    for (int64_t pause = PAUSE_MIN;; pause = 2 * pause < PAUSE_MAX ? 2 * pause : PAUSE_MAX) {
        int64_t start = coax_now();
        int error = co_await use_connection(client);
        if (coax_cancelled()) return 0;
        if (error == -EINVAL) return explain(error, "connect to", client->address);
        co_try show_notice("reconnecting", coax_strerror(error));
        if (coax_now() - start > PAUSE_MAX) pause = PAUSE_MIN;
        /* By chance, so that the clients of a server that has died do not all come back at once. */
        if (co_await coax_sleep(pause / 2 + pause / 200 * randombytes_uniform(100)) < 0) return 0;
    }
}
