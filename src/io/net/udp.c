/* UDP: each call tries the socket, and waits on a watch only if it must. */
#define _GNU_SOURCE
#include "io/net/socket.h"
#include "io/watch.h"

#include <unistd.h>

struct coax_udp {
    coax_watch watch;
};

static int open_udp(coax_udp **out, const char *address, bool binds) {
    *out = NULL;
    struct coax__address parsed;
    co_try coax__parse_address(&parsed, address);
    if (parsed.any.sa_family == AF_UNIX) return -EAFNOSUPPORT;
    int descriptor = co_try coax__open_socket(&parsed, SOCK_DGRAM);
    int error = coax__int_or_errno(binds ? bind(descriptor, &parsed.any, parsed.size)
                                         : connect(descriptor, &parsed.any, parsed.size));
    if (error) close(descriptor);
    else *out = coax__new_watch(descriptor, sizeof **out);
    return error;
}

int coax_udp_bind(coax_udp **out, const char *address) { return open_udp(out, address, true); }

int coax_udp_connect(coax_udp **out, const char *address) { return open_udp(out, address, false); }

int coax_udp_descriptor(const coax_udp *udp) { return udp->watch.handle.descriptor; }

int coax_udp_address(const coax_udp *udp, coax_address *out) {
    return coax__own_address_text(coax_udp_descriptor(udp), out);
}

void coax_udp_close(coax_udp *udp) {
    if (udp) coax__close_with_descriptor(&udp->watch);
}

static ptrdiff_t receive_now(const coax_udp *udp, void *buf, size_t capacity, coax_address *from) {
    struct coax__address sender = COAX__ADDRESS_TO_FILL;
    struct iovec vector = {buf, capacity};
    struct msghdr message = {
        .msg_name = &sender.any, .msg_namelen = sender.size, .msg_iov = &vector, .msg_iovlen = 1};
    ptrdiff_t size = co_try coax__or_errno(recvmsg(coax_udp_descriptor(udp), &message, 0));
    if (from) co_try coax__format_address(from, &sender);
    return message.msg_flags & MSG_TRUNC ? -EMSGSIZE : size;
}

co_async ptrdiff_t coax_udp_receive(coax_udp *udp, void *buf, size_t capacity, coax_address *from) {
    coax__add_user(&udp->watch.handle);
    co_defer coax__leave_watch(&udp->watch);
    co_try co_await coax__checkpoint(&udp->watch.handle);
    ptrdiff_t result;
    while ((result = receive_now(udp, buf, capacity, from)) == -EAGAIN)
        co_try co_await coax_watch_wait(&udp->watch, COAX_READABLE);
    return result;
}

static int send_now(const coax_udp *udp, const void *buf, size_t size, const char *to) {
    struct coax__address receiver = {.size = 0};
    if (to) co_try coax__parse_address(&receiver, to);
    const struct sockaddr *address = to ? &receiver.any : NULL;
    return sendto(coax_udp_descriptor(udp), buf, size, 0, address, receiver.size) < 0 ? -errno : 0;
}

co_async int coax_udp_send(coax_udp *udp, const void *buf, size_t size, const char *to) {
    coax__add_user(&udp->watch.handle);
    co_defer coax__leave_watch(&udp->watch);
    co_try co_await coax__checkpoint(&udp->watch.handle);
    int result;
    while ((result = send_now(udp, buf, size, to)) == -EAGAIN)
        co_try co_await coax_watch_wait(&udp->watch, COAX_WRITABLE);
    return result;
}
