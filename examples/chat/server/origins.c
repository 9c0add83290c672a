#include "server/origins.h"

#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>

enum { PLACES_KEPT = 64, FEW = 8 };

uint64_t origin_of(const coax_stream *peer) {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } address = {0};
    getpeername(coax_descriptor(peer), &address.any, &(socklen_t){sizeof address});
    if (address.any.sa_family == AF_INET) return address.v4.sin_addr.s_addr;
    if (address.any.sa_family != AF_INET6) return 0;
    if (IN6_IS_ADDR_V4MAPPED(&address.v6.sin6_addr)) return address.v6.sin6_addr.s6_addr32[3];
    uint64_t prefix;
    memcpy(&prefix, &address.v6.sin6_addr, sizeof prefix);
    return prefix | UINT64_C(1) << 63; /* apart from all IPv4 addresses */
}

size_t origin_group(uint64_t origin) { return origin % (ORIGIN_GROUPS - 3); /* a prime */ }

bool origin_enter(const struct connection *connection) {
    struct server *server = connection->worker->server;
    size_t all = ++server->connections,
           own = ++server->connections_from[origin_group(connection->origin)];
    return own <= FEW || all + PLACES_KEPT <= server->connections_max;
}

void origin_leave(const struct connection *connection) {
    struct server *server = connection->worker->server;
    server->connections--;
    server->connections_from[origin_group(connection->origin)]--;
}
