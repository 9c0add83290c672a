/* Outgoing connections. */
#define _GNU_SOURCE
#include "io/socket.h"
#include "io/stream.h"

#include <unistd.h>

#define BACKLOG_RETRY_NS (5 * COAX_MILLISECOND)

static bool is_connected(int descriptor) {
    struct coax__address peer = COAX__ADDRESS_TO_FILL;
    return getpeername(descriptor, &peer.any, &peer.size) == 0;
}

static co_async int finish_connecting(int descriptor) {
    coax_watch *watch;
    co_try coax_watch_open(&watch, descriptor);
    co_defer coax_watch_close(watch);
    int result = co_await coax_watch_wait(watch, COAX_WRITABLE);
    /* The peer may have the connection already, so success wins over cancellation. */
    if (result < 0) return is_connected(descriptor) ? 0 : result;
    return -co_try coax__socket_option(descriptor, SO_ERROR);
}

static co_async int connect_socket(int descriptor, const struct coax__address *address) {
    for (;;) {
        int error = coax__int_or_errno(connect(descriptor, &address->any, address->size));
        if (error == -EINPROGRESS) return co_await finish_connecting(descriptor);
        if (error != -EAGAIN || address->any.sa_family != AF_UNIX) return error;
        /* A Unix socket's backlog is full, and no event will say when it has room. */
        co_try co_await coax_sleep(BACKLOG_RETRY_NS);
    }
}

co_async int coax_connect(coax_stream **out, const char *address) {
    *out = NULL;
    co_try co_await coax_checkpoint();
    struct coax__address parsed;
    co_try coax__parse_address(&parsed, address);
    int descriptor = co_try coax__open_socket(&parsed, SOCK_STREAM);
    int error = co_await connect_socket(descriptor, &parsed);
    if (error) close(descriptor);
    else *out = coax__new_stream(descriptor, coax__kind_of(&parsed));
    return error;
}
