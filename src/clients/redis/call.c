/* Running a command on the connection that it needs. */
#include "clients/redis/client.h"

#include <stdlib.h>

#define WITHDRAWAL_TIMEOUT_NS COAX_SECOND
#define WITHDRAWAL_RETRY_NS (5 * COAX_MILLISECOND)

static co_async int run_shared(struct client *client, struct command *command,
                               coax_redis_reply *reply) {
    struct connection *connection;
    co_try co_await coax__redis_join_shared(client, &connection, &reply->error);
    co_defer co_await coax__redis_leave(connection);
    int result = co_await coax__redis_exchange(connection, command, reply);
    /* After a failover the server is a replica, and its name may lead to the new primary. */
    if (result == -COAX_EREDIS && coax__redis_error_is(&reply->error, "READONLY") &&
        connection == client->shared)
        co_await coax__redis_retire_shared(client);
    return result;
}

/* Returns 1 if the server has ended the command, 0 if it was not blocked, or an error. */
static co_async int unblock(struct client *client, const struct connection *blocked) {
    coax_redis_reply reply;
    struct connection *connection;
    co_try co_await coax__redis_join_shared(client, &connection, &reply.error);
    co_defer co_await coax__redis_leave(connection);
    /* If the server has restarted, the id is somebody else's. */
    if (coax__redis_has_hung_up(blocked)) return 0;
    co_try co_await coax__redis_ask(connection, &reply, "CLIENT", "UNBLOCK", blocked->id, "ERROR");
    return reply.value.integer == 1;
}

/* Just hanging up would lose an element that the server has popped, or is about to. */
static co_async void withdraw(struct client *client, struct connection *connection,
                              struct request *request) {
    co_timeout (WITHDRAWAL_TIMEOUT_NS) {
        int result = 0;
        while (request->is_waiting && !result && !coax_cancelled()) {
            result = connection->id > 0 ? co_await unblock(client, connection) : -ENOTSUP;
            /* Unless it was unblocked, either its reply or the command itself is still on its way.
             */
            co_timeout (result > 0 ? COAX_NEVER : WITHDRAWAL_RETRY_NS) {
                co_await coax__redis_await_reply(connection, request);
            }
        }
        /* An UNBLOCK that comes late must not find another command here. */
        if (connection->id > 0 && result < 0 && result != -COAX_EREDIS)
            connection->is_doomed = true;
    }
}

static co_async int run_blocking(struct client *client, struct connection *connection,
                                 struct command *command, coax_redis_reply *reply) {
    struct request request;
    co_try co_await coax__redis_send(connection, &request, command, reply);
    int result = co_await coax__redis_await_reply(connection, &request);
    if (!request.is_waiting) return result;
    co_shield { co_await withdraw(client, connection, &request); }
    if (request.is_waiting) coax__redis_abandon(connection, &request);
    else if (!request.result) return 0;
    reply->error.message[0] = '\0';
    return result;
}

static co_async int learn_id(struct connection *connection) {
    coax_redis_reply reply;
    int result = co_await coax__redis_ask(connection, &reply, "CLIENT", "ID");
    if (coax__redis_is_cancellation(result)) return result;
    connection->id = reply.value.integer > 0 ? reply.value.integer : -1;
    return coax_cancelled();
}

/* A command counts as having left its mark when it is sent, and as having cleared one only when it
 * has succeeded. */
static void note_sending(struct connection *connection, enum effect effect) {
    connection->is_in_transaction |= effect == BEGINS_TRANSACTION;
    connection->is_watching |= effect == WATCHES;
    connection->is_changed |= effect == CHANGES_CONNECTION;
    if (effect == SUBSCRIBES && !connection->is_subscriber) {
        connection->is_subscriber = true;
        connection->first_subscription = connection->sent;
    }
}

static void note_result(struct connection *connection, enum effect effect, int result,
                        const coax_redis_error *error) {
    if (connection->answered != connection->sent) return;
    if (effect == ENDS_TRANSACTION && (!result || coax__redis_error_is(error, "EXECABORT")))
        connection->is_in_transaction = connection->is_watching = false;
    if (effect == UNWATCHES && !result && !connection->is_in_transaction)
        connection->is_watching = false;
}

static int check_state(const struct connection *connection, enum effect effect,
                       coax_redis_error *error) {
    if (connection->has_failed)
        return coax__redis_explain(error, -ENOTCONN, "the session has lost its connection");
    if (connection->is_subscriber && effect != SUBSCRIBES && effect != PINGS)
        return coax__redis_explain(error, -EINVAL,
                                   "a session that has subscribed takes no other command but PING");
    if (connection->is_in_transaction && effect == SUBSCRIBES)
        return coax__redis_explain(error, -EINVAL, "a transaction cannot subscribe");
    return 0;
}

static co_async int run_on_own(struct client *client, struct connection *connection,
                               struct command *command, coax_redis_reply *reply) {
    co_try coax_cancelled();
    bool blocks =
        command->effect == BLOCKS && !connection->is_in_transaction && !connection->is_subscriber;
    if (blocks && !connection->id) co_try co_await learn_id(connection);
    co_try check_state(connection, command->effect, &reply->error);
    note_sending(connection, command->effect);
    int result = blocks ? co_await run_blocking(client, connection, command, reply)
                        : co_await coax__redis_exchange(connection, command, reply);
    note_result(connection, command->effect, result, &reply->error);
    return result;
}

static co_async int run_in_session(struct client *client, struct connection *connection,
                                   struct command *command, coax_redis_reply *reply) {
    int result = co_await run_on_own(client, connection, command, reply);
    /* An EXEC must not commit a transaction with a step missing, and a later command must not count
     * on a SELECT or a WATCH that may not have happened. */
    bool is_in_doubt = coax__redis_is_cancellation(result) && !connection->is_subscriber &&
                       (connection->is_in_transaction || connection->answered != connection->sent);
    if (is_in_doubt || connection->is_doomed)
        co_await coax__redis_disconnect(connection, "a command was cancelled");
    return result;
}

static co_async int run_alone(struct client *client, struct command *command,
                              coax_redis_reply *reply) {
    struct connection *connection;
    co_try co_await coax__redis_borrow(client, &connection, &reply->error);
    co_defer co_await coax__redis_give_back(client, connection);
    return co_await run_in_session(client, connection, command, reply);
}

static co_async int run(const coax_redis *redis, struct command *command, coax_redis_reply *reply) {
    struct client *client = redis->client;
    if (redis->own) return co_await run_in_session(client, redis->own, command, reply);
    if (command->effect > BLOCKS)
        return coax__redis_explain(&reply->error, -EINVAL,
                                   "this %s command needs a connection of its own: call it on a "
                                   "session from coax_redis_acquire",
                                   command->name);
    co_try coax_cancelled();
    if (command->effect == BLOCKS || command->size > SMALL_COMMAND_SIZE_MAX)
        return co_await run_alone(client, command, reply);
    return co_await run_shared(client, command, reply);
}

/* With a copy of the handle, since another task may close it meanwhile. */
static co_async int format_and_run(coax_redis redis, const coax_redis_value *arguments,
                                   size_t count, coax_redis_reply *reply) {
    redis.client->users++;
    co_defer coax__redis_leave_client(redis.client);
    if (redis.own) redis.own->users++;
    co_defer if (redis.own) co_await coax__redis_leave(redis.own);
    struct command command;
    co_defer free(command.bytes);
    co_try co_await coax__redis_format(&command, arguments, count, &reply->error);
    return co_await run(&redis, &command, reply);
}

static co_async int call_without_reply(coax_redis *redis, const coax_redis_value *arguments,
                                       size_t count) {
    coax_redis_reply reply;
    int result = co_await coax_redis_call_values(redis, &reply, arguments, count);
    coax_redis_reply_free(&reply);
    return result ? coax__redis_report(NULL, &reply.error, result) : 0;
}

co_async int coax_redis_call_values(coax_redis *redis, coax_redis_reply *reply,
                                    const coax_redis_value *arguments, size_t count) {
    if (!reply) return co_await call_without_reply(redis, arguments, count);
    reply->value = (coax_redis_value){.type = COAX_REDIS_NIL};
    reply->memory = NULL;
    reply->error.message[0] = '\0';
    int result = co_await format_and_run(*redis, arguments, count, reply);
    /* A refusal has not waited. At the start, a checkpoint would let later calls overtake. */
    if (result) (void)co_await coax_checkpoint();
    return coax__redis_conclude(&reply->error, result);
}

co_async int coax_redis_subscribe_values(coax_redis *client, coax_redis **out,
                                         coax_redis_error *error, const coax_redis_value *channels,
                                         size_t count) {
    coax_redis_reply reply = {0};
    coax_redis *session = NULL;
    struct command command;
    int result =
        coax__redis_format_subscription(&command, "SUBSCRIBE", channels, count, &reply.error);
    if (!result) result = co_await coax_redis_acquire(client, &session, &reply.error);
    if (!result) result = co_await run(session, &command, &reply);
    if (result) co_await coax_redis_close(session);
    *out = result ? NULL : session;
    free(command.bytes);
    coax_redis_reply_free(&reply);
    return coax__redis_report(error, &reply.error, result);
}

co_async co_generator coax_redis_message coax_redis_messages(coax_redis *session) {
    struct client *client = session->client;
    struct connection *connection = session->own;
    if (!connection) co_try(-EINVAL);
    client->users++;
    co_defer coax__redis_leave_client(client);
    connection->users++;
    co_defer co_await coax__redis_leave(connection);
    for (;;) {
        struct message *message;
        co_try co_await coax__redis_next_message(connection, &message);
        co_defer coax__redis_free_message(message);
        co_yield message->parts;
    }
}
