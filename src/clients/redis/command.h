/* From arguments to the bytes of a command, and to what it does to its connection. */
#ifndef COAX_REDIS_COMMAND_H
#define COAX_REDIS_COMMAND_H

#include "clients/redis/errors.h"

enum effect {
    PLAIN,
    PINGS,
    BLOCKS,
    /* The rest need a session. */
    BEGINS_TRANSACTION,
    ENDS_TRANSACTION,
    WATCHES,
    UNWATCHES,
    SUBSCRIBES, /* or unsubscribes */
    CHANGES_CONNECTION,
    BREAKS_PROTOCOL, /* after it, a command no longer has one RESP2 reply */
};

/* A larger command would hold up the others, and a server may answer it by hanging up. Copying it
 * would hold up the loop. */
enum { SMALL_COMMAND_SIZE_MAX = 1024 * 1024 };

struct command {
    char *bytes; /* from malloc */
    size_t size;
    size_t replies;
    enum effect effect;
    const char *name; /* unless it is PLAIN */
};

/* Returns 0, -EINVAL, -EMSGSIZE or -ENOMEM. Whichever it is, out->bytes is the caller's to free. */
co_async int coax__redis_format(struct command *out, const coax_redis_value *arguments,
                                size_t count, coax_redis_error *error);

/* The same for SUBSCRIBE or one of its kin. Each channel gets a command to itself, because Redis
 * answers several at once with either a reply for each or one error for all. */
int coax__redis_format_subscription(struct command *out, const char *name,
                                    const coax_redis_value *channels, size_t count,
                                    coax_redis_error *error);

#endif
