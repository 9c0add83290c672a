/* Making and closing listeners. */
#include "io/net/listener.h"

#include "io/system.h"

#include <limits.h>

static coax_listener *new_listener(int descriptor, enum coax__kind stream_kind) {
    coax_listener *listener = coax__take_block(sizeof *listener);
    *listener = (coax_listener){.handle = coax__new_handle(descriptor, COAX__LISTENER),
                                .stream_kind = stream_kind};
    return listener;
}

static int start_listening(coax_listener *listener, const struct coax__address *address) {
    co_try coax__bind_listener(listener->handle.descriptor, address);
    listener->owns_file = coax__names_a_file(address);
    /* The system cuts the backlog down to its own limit. */
    return coax__int_or_errno(listen(listener->handle.descriptor, INT_MAX));
}

int coax_listen(coax_listener **out, const char *address) {
    *out = NULL;
    struct coax__address parsed;
    co_try coax__parse_address(&parsed, address);
    int descriptor = co_try coax__open_socket(&parsed, SOCK_STREAM);
    coax_listener *listener = new_listener(descriptor, coax__kind_of(&parsed));
    int error = start_listening(listener, &parsed);
    if (error) coax_listener_close(listener);
    else *out = listener;
    return error;
}

int coax_listener_adopt(coax_listener **out, int descriptor) {
    *out = NULL;
    co_try coax__start_io();
    if (!co_try coax__socket_option(descriptor, SO_ACCEPTCONN)) return -EINVAL;
    int stream_kind = co_try coax__adopt_socket(descriptor);
    co_try coax__make_non_blocking(descriptor);
    *out = new_listener(descriptor, stream_kind);
    return 0;
}

int coax_listener_port(const coax_listener *listener) {
    struct coax__address address;
    co_try coax__own_address(listener->handle.descriptor, &address);
    if (address.any.sa_family == AF_INET6) return ntohs(address.ipv6.sin6_port);
    return address.any.sa_family == AF_INET ? ntohs(address.ipv4.sin_port) : 0;
}

int coax_listener_address(const coax_listener *listener, coax_address *out) {
    return coax__own_address_text(listener->handle.descriptor, out);
}

void coax_listener_stop(coax_listener *listener) {
    if (listener->handle.closed) return;
    coax__begin_closing(&listener->handle);
    struct coax__address address;
    bool owns_file =
        listener->owns_file && coax__own_address(listener->handle.descriptor, &address) == 0;
    coax__close_descriptor(&listener->handle);
    /* Another server may have taken the name since. */
    if (owns_file) coax__remove_abandoned_file(&address);
    while (listener->accepted) coax__close_now(coax__take_accepted(listener));
}

void coax__leave_listener(coax_listener *listener) {
    if (coax__remove_user(&listener->handle)) coax__give_block(listener, sizeof *listener);
}

void coax_listener_close(coax_listener *listener) {
    if (!listener) return;
    coax_listener_stop(listener);
    coax__leave_listener(listener);
}
