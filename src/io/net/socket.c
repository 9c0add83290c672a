/* Making sockets, and asking them about themselves. */
#include "io/net/socket.h"

#include "io/stream/stream.h"
#include "io/system.h"

int coax__set_socket_option(int descriptor, int level, int name, int value) {
    return coax__int_or_errno(setsockopt(descriptor, level, name, (void *)&value, sizeof value));
}

static int set_defaults(int descriptor, int family, int type) {
    if (family == AF_INET6)
        co_try coax__set_socket_option(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    /* Streams gather small writes themselves. Accepted sockets inherit this from the listener. */
    if (family != AF_UNIX && type == SOCK_STREAM)
        co_try coax__set_socket_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    return 0;
}

int coax__open_socket(const struct coax__address *address, int type) {
    co_try coax__start_io();
    int family = address->any.sa_family;
    int descriptor = co_try coax__new_socket(family, type);
    int error = set_defaults(descriptor, family, type);
    if (error) coax__close_now(descriptor);
    return error ? error : descriptor;
}

int coax__socket_option(int descriptor, int name) {
    int value = 0; /* Winsock fills only one byte of some */
    socklen_t size = sizeof value;
    co_try coax__int_or_errno(getsockopt(descriptor, SOL_SOCKET, name, (void *)&value, &size));
    return value;
}

int coax__adopt_socket(int descriptor) {
    if (co_try coax__socket_option(descriptor, SO_TYPE) != SOCK_STREAM) return -EPROTOTYPE;
    if (!co_try coax__is_tcp(descriptor)) return COAX__UNIX;
    co_try coax__set_socket_option(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    return COAX__TCP;
}

int coax__own_address(int descriptor, struct coax__address *out) {
    *out = COAX__ADDRESS_TO_FILL;
    return coax__int_or_errno(getsockname(descriptor, &out->any, &out->size));
}

int coax__own_address_text(int descriptor, coax_address *out) {
    struct coax__address address;
    co_try coax__own_address(descriptor, &address);
    return coax__format_address(out, &address);
}

int coax_local_address(const coax_stream *s, coax_address *out) {
    return coax__own_address_text(s->handle.descriptor, out);
}

int coax_peer_address(const coax_stream *s, coax_address *out) {
    struct coax__address address = COAX__ADDRESS_TO_FILL;
    co_try coax__int_or_errno(getpeername(s->handle.descriptor, &address.any, &address.size));
    return coax__format_address(out, &address);
}
