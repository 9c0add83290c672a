/* A Redis client. Link with -lcoax-redis. docs/redis.md is the manual.
 *
 *     coax_redis_reply reply;
 *     co_try co_await coax_redis_call(redis, &reply, "GET", key);
 *     co_defer coax_redis_reply_free(&reply);
 *     if (reply.value.type != COAX_REDIS_NIL) puts(reply.value.data);
 *
 * Errors, besides those of cancellation:
 *     -COAX_EREDIS  the server answered with an error
 *     -ENOTCONN     no connection could be had, or the client was closed, and nothing was sent
 *     -ECONNRESET   the connection was lost; the command may have run, and is not sent again
 *     -EINVAL       a misuse, which the message names
 *     -EMSGSIZE     the command is larger than 1 GiB
 * Threads: a client, with its sessions, belongs to the loop that opened it. */
#ifndef COAX_REDIS_H
#define COAX_REDIS_H

#include <coax.h>
#include <coax/abi_each.h>

COAX__BEGIN_DECLARATIONS

/* A client, or a session that has a connection to itself. Commands take either. */
typedef struct coax_redis coax_redis;

/* Why one call failed. A call empties it on success. If a call is given NULL for it, or for its
 * reply, the message goes to standard error, at most ten a second; but not that of cancellation. */
typedef struct coax_redis_error {
    char message[256]; /* the server's own, if it sent one; never holds the password */
} coax_redis_error;

/* A zero field means its default. */
typedef struct coax_redis_options {
    int64_t connect_timeout_ns; /* for one attempt, with TLS and logging in: 10 s */
    const char *ca_file;        /* whom to trust for rediss://: the system's authorities */
    const char *certificate_file, *key_file; /* for a server that asks clients for one: none */
} coax_redis_options;

/* Opens a client, with its first connection. The URL is redis://[[user]:password@]host[:port][/db],
 * the same with rediss:// for TLS, or unix://[[user]:password@]/path[?db=N].
 * Returns:   0; or why that failed, with *out set to NULL.
 * Ownership: url and options, which may be NULL, are copied.
 * Cancel:    safe. */
co_async int coax_redis_open(coax_redis **out, const char *url, const coax_redis_options *options,
                             coax_redis_error *error);

/* Frees a client or a session, and fails the calls in progress on it. A client's sessions fail with
 * it, and must still be closed. NULL is allowed.
 * Cancel: has no effect on it. */
co_async void coax_redis_close(coax_redis *redis);

/* Values */

typedef enum coax_redis_type {
    COAX_REDIS_NIL,
    COAX_REDIS_STRING, /* also a status, such as OK */
    COAX_REDIS_INTEGER,
    COAX_REDIS_ARRAY,
    COAX_REDIS_ERROR, /* only within an array, such as that of EXEC */
    COAX_REDIS_REAL,  /* only as an argument */
    COAX__REDIS_UNSIGNED
} coax_redis_type;

/* The fields that its type does not use are zero. */
typedef struct coax_redis_value {
    coax_redis_type type;
    __extension__ union {
        int64_t integer;
        double real;
    };
    const char *data; /* of a string or an error; in a reply, a NUL follows */
    size_t size;
    const struct coax_redis_value *elements;
    size_t count;
} coax_redis_value;

/* The value of a C string, a coax_view, any integer, a float, a double or a coax_redis_value. It
 * borrows the bytes. */
/* clang-format off */
#define coax_redis_value_of(x)                                                                     \
    __extension__ _Generic((x),                                                                    \
        _Bool: coax__redis_signed, char: coax__redis_signed, signed char: coax__redis_signed,      \
        short: coax__redis_signed, int: coax__redis_signed, long: coax__redis_signed,              \
        long long: coax__redis_signed, unsigned char: coax__redis_signed,                          \
        unsigned short: coax__redis_signed, unsigned: coax__redis_signed,                          \
        unsigned long: coax__redis_unsigned, unsigned long long: coax__redis_unsigned,             \
        float: coax__redis_real, double: coax__redis_real,                                         \
        char *: coax__redis_text, const char *: coax__redis_text,                                  \
        coax_view: coax__redis_view, coax_redis_value: coax__redis_same)(x)
/* clang-format on */

/* Any bytes, as an argument. */
COAX__INLINE coax_redis_value coax_redis_bytes(const void *data, size_t size) {
    return (coax_redis_value){.type = COAX_REDIS_STRING, .data = (const char *)data, .size = size};
}

/* A call fills all of it, so it needs no setting up. */
typedef struct coax_redis_reply {
    coax_redis_value value;
    struct coax__redis_block *memory;
    coax_redis_error error;
} coax_redis_reply;

/* Frees the value, and leaves nil. Only a call that succeeded with a string or an array needs it,
 * before its reply is dropped or used again; after any other it does no harm. */
void coax_redis_reply_free(coax_redis_reply *reply);

/* Commands */

/* co_async int coax_redis_call(coax_redis *redis, coax_redis_reply *reply, ARGUMENT...);
 * Runs one command of up to 16 arguments that coax_redis_value_of takes. Each is sent as it is,
 * never split or quoted. On a client, concurrent calls share one pipelined connection, in the order
 * in which they began; a command that blocks or is above 1 MiB gets one of its own; and MULTI,
 * WATCH, SELECT and their like need a session.
 *
 * Returns:   0, or an error that reply->error describes. reply may be NULL.
 * Ownership: the arguments' bytes are borrowed until the call completes.
 * Cancel:    not safe: the command may have run, or may still run. No call on the client is
 *            affected, but a session may be lost. A command that blocks is safe: it is withdrawn,
 *            which takes up to a second, and succeeds if it had been served first. */
#define coax_redis_call(redis, reply, ...)                                                         \
    coax_redis_call_values(redis, reply, COAX__REDIS(__VA_ARGS__))

co_async int coax_redis_call_values(coax_redis *redis, coax_redis_reply *reply,
                                    const coax_redis_value *arguments, size_t count);

/* Opens a session: a connection for transactions, settings or subscriptions. It never reconnects,
 * since its state would be gone. Closing it discards an open transaction, and nobody else sees its
 * settings.
 * Returns: 0, or an error with *out set to NULL.
 * Cancel:  safe. */
co_async int coax_redis_acquire(coax_redis *client, coax_redis **out, coax_redis_error *error);

/* Publish and subscribe
 *
 *     coax_redis *news;
 *     co_try co_await coax_redis_subscribe(redis, &news, NULL, "sport", "weather");
 *     co_defer co_await coax_redis_close(news);
 *     co_try co_for (coax_redis_message message, coax_redis_messages(news))
 *         puts(message.payload.data);
 *
 * On a session, any task may call SUBSCRIBE, PSUBSCRIBE, SSUBSCRIBE and their opposites with
 * coax_redis_call, also while messages are being read. Such a call returns once the server has
 * confirmed every channel, and cancelling it leaves the session usable. From the first of them, the
 * session takes no other command but PING. */

/* A NUL follows each part. */
typedef struct coax_redis_message {
    coax_view channel, payload;
    coax_view pattern; /* of PSUBSCRIBE; else its data is NULL */
} coax_redis_message;

/* co_async int coax_redis_subscribe(coax_redis *client, coax_redis **out, coax_redis_error *error,
 *                                   CHANNEL...);
 * coax_redis_acquire, then SUBSCRIBE. Whatever is published after it returns will be delivered.
 * Returns: 0, or an error with *out set to NULL.
 * Cancel:  safe. */
#define coax_redis_subscribe(client, out, error, ...)                                              \
    coax_redis_subscribe_values(client, out, error, COAX__REDIS(__VA_ARGS__))

co_async int coax_redis_subscribe_values(coax_redis *client, coax_redis **out,
                                         coax_redis_error *error, const coax_redis_value *channels,
                                         size_t count);

/* A session's messages, in order.
 * Returns:   only errors. -ECONNRESET, after the last message that came, says that later ones are
 *            being missed: close the session and subscribe again.
 * Ownership: a message is valid until the next is asked for.
 * Cancel:    safe. Another loop over the same session goes on with the next message. */
co_async co_generator coax_redis_message coax_redis_messages(coax_redis *session);

/* The rest is not API. */

#define COAX__REDIS(...)                                                                           \
    (const coax_redis_value[]){COAX__EACH(coax_redis_value_of, __VA_ARGS__)},                      \
        COAX__COUNT(__VA_ARGS__)

COAX__INLINE coax_redis_value coax__redis_signed(int64_t n) {
    return (coax_redis_value){.type = COAX_REDIS_INTEGER, .integer = n};
}
COAX__INLINE coax_redis_value coax__redis_unsigned(uint64_t n) {
    return (coax_redis_value){.type = COAX__REDIS_UNSIGNED, .integer = (int64_t)n};
}
COAX__INLINE coax_redis_value coax__redis_real(double n) {
    return (coax_redis_value){.type = COAX_REDIS_REAL, .real = n};
}
COAX__INLINE coax_redis_value coax__redis_text(const char *text) {
    return text ? coax_redis_bytes(text, __builtin_strlen(text))
                : (coax_redis_value){.type = COAX_REDIS_NIL};
}
COAX__INLINE coax_redis_value coax__redis_view(coax_view bytes) {
    return coax_redis_bytes(bytes.data, bytes.size);
}
COAX__INLINE coax_redis_value coax__redis_same(coax_redis_value value) { return value; }

COAX__END_DECLARATIONS

#endif
