/* Where a client's server is, and how to log in to it. */
#ifndef COAX_REDIS_SERVER_H
#define COAX_REDIS_SERVER_H

#include "clients/redis/connection.h"

#include <coax/tls.h>

/* Starts zeroed. */
struct server {
    char *url_parts; /* what user, password and database point into */
    size_t url_size;
    char *address;
    const char *user, *password, *database; /* each may be NULL */
    bool uses_tls;
    coax_tls_config *tls;
    int64_t connect_timeout_ns;
};

co_async int coax__redis_describe_server(struct server *out, const char *url,
                                         const coax_redis_options *options,
                                         coax_redis_error *error);
void coax__redis_forget_server(struct server *server);

/* Gives the connection its stream, and logs in. Returns 0 or the cause. */
co_async int coax__redis_connect(const struct server *server, struct connection *connection,
                                 coax_redis_error *error);

#endif
