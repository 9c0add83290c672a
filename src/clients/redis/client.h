/* A client's connections: the one that its calls share, and those that one user has to itself. */
#ifndef COAX_REDIS_CLIENT_H
#define COAX_REDIS_CLIENT_H

#include "clients/redis/server.h"

#include "clients/common/back_off.h"

struct coax_redis {
    struct client *client;
    struct connection *own; /* of a session */
};

enum { IDLE_CONNECTIONS_MAX = 32 };

struct client {
    coax_redis handle;
    size_t users; /* its owner, its sessions and the calls in progress */
    bool is_closed;
    struct server server;

    LIST_HEAD(, connection) connections;
    struct connection *shared;
    bool is_getting_shared;
    coax_waitlist need_shared; /* each with its coax_redis_error */
    size_t joining;            /* calls that are, or just were, on that list */
    struct connection *idle[IDLE_CONNECTIONS_MAX];
    size_t idle_count;

    struct back_off back_off;
};

void coax__redis_leave_client(struct client *client);

/* Both return 0 with a connection that has one more user; -ENOTCONN; or a cancellation. */
co_async int coax__redis_join_shared(struct client *client, struct connection **out,
                                     coax_redis_error *error);
co_async int coax__redis_borrow(struct client *client, struct connection **out,
                                coax_redis_error *error);

/* Ends a loan. The connection is kept only if it is as new. */
co_async void coax__redis_give_back(struct client *client, struct connection *connection);

/* Later calls get another shared connection. Those on this one finish there. */
co_async void coax__redis_retire_shared(struct client *client);

#endif
