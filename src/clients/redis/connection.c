#define _GNU_SOURCE
#include "clients/redis/connection.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>

/* A peer that has vanished looks like this: a command was given up on, and nothing comes. */
#define SILENCE_MAX_NS (5 * COAX_SECOND)

/* Less than a round trip, so asking the kernel would not narrow the race with a hang-up. */
#define JUST_HEARD_NS (10 * COAX_MICROSECOND)

/* Messages gather only while commands are read for and nobody takes any. */
enum { INBOX_SIZE_MAX = 256 * 1024 * 1024 };

struct connection *coax__redis_new_connection(void) {
    struct connection *connection = malloc(sizeof *connection);
    if (!connection) return NULL;
    *connection = (struct connection){.users = 1, .first_subscription = UINT64_MAX};
    TAILQ_INIT(&connection->requests);
    STAILQ_INIT(&connection->inbox);
    return connection;
}

static size_t size_of_message(const struct message *message) {
    return sizeof *message + message->parts.channel.size + message->parts.payload.size;
}

static struct message *take_message(struct connection *connection) {
    struct message *message = STAILQ_FIRST(&connection->inbox);
    STAILQ_REMOVE_HEAD(&connection->inbox, link);
    connection->inbox_size -= size_of_message(message);
    return message;
}

void coax__redis_free_message(struct message *message) {
    coax_redis_reply_free(&message->reply);
    free(message);
}

co_async void coax__redis_free_connection(struct connection *connection) {
    LIST_REMOVE(connection, in_client);
    co_await coax_close(connection->stream);
    while (!STAILQ_EMPTY(&connection->inbox)) coax__redis_free_message(take_message(connection));
    coax__redis_free_parser(&connection->parser);
    free(connection);
}

static void finish(struct connection *connection, struct request *request) {
    TAILQ_REMOVE(&connection->requests, request, link);
    request->is_waiting = false;
    coax_wake_one(&request->task, 0);
}

co_async void coax__redis_disconnect(struct connection *connection, const char *cause) {
    connection->has_failed = true;
    if (connection->dialing) coax_cancel(connection->dialing);
    for (struct request *request; (request = TAILQ_FIRST(&connection->requests));) {
        coax_redis_reply_free(request->reply);
        request->result = coax__redis_explain(&request->reply->error, -ECONNRESET,
                                              "the connection to Redis was lost: %s", cause);
        finish(connection, request);
    }
    coax_wake_all(&connection->listeners, 0);
    coax_stream *stream = connection->stream;
    connection->stream = NULL;
    co_await coax_close(stream);
}

bool coax__redis_has_hung_up(const struct connection *connection) {
    return connection->has_failed ||
           poll(&(struct pollfd){coax_descriptor(connection->stream), POLLRDHUP, 0}, 1, 0) > 0;
}

bool coax__redis_is_sound(const struct connection *connection) {
    if (connection->has_failed) return false;
    const struct request *first = TAILQ_FIRST(&connection->requests);
    bool was_given_up_on = connection->answered < (first ? first->first : connection->sent);
    if (first && !was_given_up_on) return true;
    int64_t silence = coax_now() - connection->silent_since;
    if (was_given_up_on && silence > SILENCE_MAX_NS) return false;
    return first || silence < JUST_HEARD_NS || !coax__redis_has_hung_up(connection);
}

/* Reading */

static coax_view view_of(const coax_redis_value *string) {
    return (coax_view){string->data, string->size};
}

static bool is_message(const struct connection *connection, const coax_redis_value *value) {
    if (connection->answered <= connection->first_subscription || value->count < 3) return false;
    const char *kind = value->elements[0].data;
    return kind && strstr(kind, "message");
}

static int keep_message(struct connection *connection, coax_redis_reply *reply) {
    struct message *message =
        connection->inbox_size > INBOX_SIZE_MAX ? NULL : malloc(sizeof *message);
    if (!message) {
        coax_redis_reply_free(reply);
        return -ENOBUFS;
    }
    const coax_redis_value *payload = &reply->value.elements[reply->value.count - 1];
    message->parts =
        (coax_redis_message){.channel = view_of(payload - 1), .payload = view_of(payload)};
    if (reply->value.count > 3) message->parts.pattern = view_of(payload - 2);
    message->reply.memory = reply->memory;
    STAILQ_INSERT_TAIL(&connection->inbox, message, link);
    connection->inbox_size += size_of_message(message);
    coax_wake_all(&connection->listeners, 0);
    return 0;
}

/* Of several replies, a request keeps the first error, or else the last value. */
static void give_reply(struct request *request, coax_redis_reply *reply) {
    if (request->reply->memory) coax_redis_reply_free(request->reply);
    if (!request->result && reply->value.type == COAX_REDIS_ERROR)
        request->result = coax__redis_server_error(&request->reply->error, reply->value.data);
    if (request->result) coax_redis_reply_free(reply);
    request->reply->value = reply->value;
    request->reply->memory = reply->memory;
}

static int deliver(struct connection *connection, coax_redis_reply *reply) {
    if (is_message(connection, &reply->value)) return keep_message(connection, reply);
    struct request *request = TAILQ_FIRST(&connection->requests);
    uint64_t number = connection->answered++;
    if (!request || number < request->first) {
        coax_redis_reply_free(reply); /* rule 1 */
        return number < connection->sent ? 0 : -EPROTO;
    }
    give_reply(request, reply);
    if (connection->answered == request->end) finish(connection, request);
    return 0;
}

static int deliver_all(struct connection *connection, coax_view input) {
    connection->silent_since = coax_now();
    coax_redis_reply reply;
    while (co_try coax__redis_parse(&connection->parser, &input, &reply))
        co_try deliver(connection, &reply);
    return 0;
}

/* Reads once for everybody, or waits for word from the one who does. Returns 0 or a cancellation.
 */
static co_async int read_or_wait(struct connection *connection, coax_waitlist *list) {
    if (connection->has_reader) return co_await coax_wait(list, NULL);
    connection->has_reader = true;
    coax_view input;
    int result = co_await coax_read_some(connection->stream, &input);
    connection->has_reader = false;
    if (connection->has_failed) return 0;
    if (coax__redis_is_cancellation(result)) return result;
    if (result > 0 && (result = deliver_all(connection, input)) == 0) return 0;
    co_await coax__redis_disconnect(connection,
                                    result ? coax_strerror(result) : "the server closed it");
    return 0;
}

/* Rule 2. A first request that is not asleep is about to read or to come here itself. */
static void pass_reading_on(struct connection *connection) {
    if (connection->has_reader) return;
    struct request *first = TAILQ_FIRST(&connection->requests);
    coax_wake_one(first ? &first->task : &connection->listeners, 0);
}

co_async int coax__redis_next_message(struct connection *connection, struct message **out) {
    co_defer pass_reading_on(connection);
    co_try co_await coax_checkpoint();
    while (STAILQ_EMPTY(&connection->inbox)) {
        if (connection->has_failed) return -ECONNRESET;
        co_try co_await read_or_wait(connection, &connection->listeners);
    }
    *out = take_message(connection);
    return 0;
}

/* Requests */

static void add_request(struct connection *connection, struct request *request,
                        const struct command *command, coax_redis_reply *reply) {
    if (connection->answered == connection->sent) connection->silent_since = coax_now();
    *request = (struct request){.first = connection->sent,
                                .end = connection->sent + command->replies,
                                .is_waiting = true,
                                .reply = reply};
    connection->sent = request->end;
    TAILQ_INSERT_TAIL(&connection->requests, request, link);
}

static co_async int write_in_turn(struct connection *connection, struct request *request,
                                  const struct command *command, coax_redis_reply *reply) {
    connection->slow_writers++;
    co_defer connection->slow_writers--;
    co_try co_await coax_mutex_lock(&connection->write_turn);
    co_defer coax_mutex_unlock(&connection->write_turn);
    if (connection->has_failed) return -ECONNRESET;
    add_request(connection, request, command, reply);
    int result = co_await coax_write(connection->stream, command->bytes, command->size);
    if (!result || result != coax_cancelled()) return 0;
    co_await coax__redis_disconnect(connection, "a command was cancelled");
    reply->error.message[0] = '\0';
    return result;
}

/* If writing fails, so will reading, after the replies that are on their way. */
co_async int coax__redis_send(struct connection *connection, struct request *request,
                              struct command *command, coax_redis_reply *reply) {
    int result = 0;
    if (connection->slow_writers || command->size > SMALL_COMMAND_SIZE_MAX) {
        result = co_await write_in_turn(connection, request, command, reply);
    } else {
        add_request(connection, request, command, reply);
        (void)coax_send(connection->stream, command->bytes, command->size);
    }
    free(command->bytes);
    command->bytes = NULL;
    return result;
}

co_async int coax__redis_await_reply(struct connection *connection, struct request *request) {
    int cancellation = 0;
    while (request->is_waiting && !cancellation)
        cancellation = co_await read_or_wait(connection, &request->task);
    if (request->is_waiting) return cancellation;
    pass_reading_on(connection);
    return request->result;
}

void coax__redis_abandon(struct connection *connection, struct request *request) {
    finish(connection, request);
    coax_redis_reply_free(request->reply);
    pass_reading_on(connection);
}

co_async int coax__redis_exchange(struct connection *connection, struct command *command,
                                  coax_redis_reply *reply) {
    co_try coax_cancelled();
    if (connection->has_failed) return -ECONNRESET;
    struct request request;
    co_try co_await coax__redis_send(connection, &request, command, reply);
    int result = co_await coax__redis_await_reply(connection, &request);
    if (request.is_waiting) coax__redis_abandon(connection, &request);
    return result;
}

co_async int coax__redis_ask_values(struct connection *connection, coax_redis_reply *reply,
                                    const coax_redis_value *arguments, size_t count) {
    *reply = (coax_redis_reply){0};
    struct command command;
    co_defer free(command.bytes);
    co_try co_await coax__redis_format(&command, arguments, count, &reply->error);
    co_try co_await coax__redis_exchange(connection, &command, reply);
    if (reply->memory) coax_redis_reply_free(reply);
    return 0;
}
