/* One pipelined connection. It has no task of its own: of those that wait on it, one reads for all.
 *
 * 1. Replies are numbered as commands are. One that no request is waiting for is dropped, so a
 *    cancelled request just leaves.
 * 2. Whoever stops waiting while nobody reads wakes another to take over.
 * 3. A connection's memory lasts until its last user has gone, also after it has failed. */
#ifndef COAX_REDIS_CONNECTION_H
#define COAX_REDIS_CONNECTION_H

#include "clients/redis/command.h"
#include "clients/redis/parser.h"

#include <sys/queue.h>

/* In the caller's frame. */
struct request {
    TAILQ_ENTRY(request) link;
    uint64_t first, end; /* the numbers of its replies */
    bool is_waiting;     /* and in the connection's list */
    int result;
    coax_redis_reply *reply;
    coax_waitlist task;
};

struct message {
    STAILQ_ENTRY(message) link;
    coax_redis_message parts;
    coax_redis_reply reply;
};

struct connection {
    LIST_ENTRY(connection) in_client;
    size_t users;
    coax_scope *dialing;
    coax_stream *stream;
    bool has_failed;
    bool is_doomed; /* a CLIENT UNBLOCK for it may still be on its way */

    uint64_t sent, answered;
    int64_t silent_since; /* the last input, or the last command that found no reply due */
    TAILQ_HEAD(, request) requests;
    coax_mutex write_turn; /* needed only while there are */
    size_t slow_writers;   /* large commands, and those behind them */
    bool has_reader;
    struct parser parser;

    /* What the server remembers. */
    int64_t id; /* of CLIENT ID; 0 until it has been asked; negative if it was refused */
    bool is_in_transaction, is_watching, is_changed, is_subscriber;

    uint64_t first_subscription; /* messages can come once this reply has */
    STAILQ_HEAD(, message) inbox;
    size_t inbox_size;
    coax_waitlist listeners;
};

/* With one user, and no stream yet. NULL if there is no memory. */
struct connection *coax__redis_new_connection(void);
co_async void coax__redis_free_connection(struct connection *connection);

static inline co_async void coax__redis_leave(struct connection *connection) {
    if (--connection->users == 0) co_await coax__redis_free_connection(connection);
}

/* Closes the stream, and ends every request with -ECONNRESET. */
co_async void coax__redis_disconnect(struct connection *connection, const char *cause);

/* Asks the kernel, since while nobody reads, nobody sees the server go. */
bool coax__redis_has_hung_up(const struct connection *connection);

/* Whether a new command can be expected to get its reply. */
bool coax__redis_is_sound(const struct connection *connection);

/* Queues the command, and frees its bytes. Unless this fails, the request must be awaited until it
 * is no longer waiting, or be abandoned. */
co_async int coax__redis_send(struct connection *connection, struct request *request,
                              struct command *command, coax_redis_reply *reply);

/* Returns the request's result; or a cancellation, and then it is still waiting. */
co_async int coax__redis_await_reply(struct connection *connection, struct request *request);

void coax__redis_abandon(struct connection *connection, struct request *request);

/* All three. */
co_async int coax__redis_exchange(struct connection *connection, struct command *command,
                                  coax_redis_reply *reply);

/* For the client's own commands. The reply's value is gone unless it is an integer. */
#define coax__redis_ask(connection, reply, ...)                                                    \
    coax__redis_ask_values(connection, reply, COAX__REDIS(__VA_ARGS__))
co_async int coax__redis_ask_values(struct connection *connection, coax_redis_reply *reply,
                                    const coax_redis_value *arguments, size_t count);

/* Returns 0 with a message that is the caller's to free; -ECONNRESET; or a cancellation. */
co_async int coax__redis_next_message(struct connection *connection, struct message **out);
void coax__redis_free_message(struct message *message);

#endif
