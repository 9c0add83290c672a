/* UDP. A send goes straight to the kernel. A receive takes several datagrams if they are there, and
 * so learns without a call in vain when there are no more. */
#define _GNU_SOURCE
#include "io/net/socket.h"
#include "io/watch.h"

#include <string.h>
#include <unistd.h>

enum { DATAGRAM_SIZE_MAX = 64 * 1024, READ_AHEAD_MAX = COAX__SCRATCH_SIZE / DATAGRAM_SIZE_MAX };

struct coax_udp {
    coax_watch watch;
    struct coax__buffer *read_ahead; /* for each datagram, an envelope and then its bytes */
    coax_mutex turn;                 /* to receive, so that a datagram wakes one receiver */
};

struct envelope {
    struct coax__address sender;
    size_t size; /* which may be more than there was room for */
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
    if (!udp) return;
    coax__check_loop(&udp->watch.handle);
    coax__drop_buffers(&udp->read_ahead);
    coax__close_with_descriptor(&udp->watch);
}

static void take_read_ahead(coax_udp *udp, struct envelope *out, void *buf, size_t capacity) {
    const char *next = coax__view_of(udp->read_ahead).data;
    memcpy(out, next, sizeof *out);
    if (capacity) memcpy(buf, next + sizeof *out, out->size < capacity ? out->size : capacity);
    udp->read_ahead->start += sizeof *out + out->size;
    if (!coax__buffer_size(udp->read_ahead)) coax__drop_buffer(&udp->read_ahead);
}

static void keep(coax_udp *udp, const struct envelope *envelope, const char *bytes) {
    coax__append(&udp->read_ahead, (coax_view){(const char *)envelope, sizeof *envelope});
    coax__append(&udp->read_ahead, (coax_view){bytes, envelope->size});
}

/* The first datagram goes to the caller's buffer, and the others by way of the scratch buffer. */
static int receive_several(coax_udp *udp, struct envelope *out, void *buf, size_t capacity) {
    enum { COUNT = 1 + READ_AHEAD_MAX };
    struct envelope envelopes[COUNT];
    struct iovec rooms[COUNT] = {{buf, capacity}};
    struct mmsghdr messages[COUNT];
    char *scratch = coax__scratch_buffer()->bytes;
    for (size_t i = 0; i < COUNT; i++) {
        if (i) rooms[i] = (struct iovec){scratch + (i - 1) * DATAGRAM_SIZE_MAX, DATAGRAM_SIZE_MAX};
        messages[i].msg_hdr = (struct msghdr){.msg_name = &envelopes[i].sender.any,
                                              .msg_namelen = sizeof(struct sockaddr_in6),
                                              .msg_iov = &rooms[i],
                                              .msg_iovlen = 1};
    }
    int count = coax__int_or_errno(recvmmsg(coax_udp_descriptor(udp), messages, COUNT, 0, NULL));
    udp->watch.handle.is_drained = count < 0 ? count == -EAGAIN : count < COUNT;
    for (int i = 0; i < count; i++) {
        envelopes[i].size = messages[i].msg_len;
        if (i) keep(udp, &envelopes[i], rooms[i].iov_base);
    }
    if (count < 0) return count;
    *out = envelopes[0];
    if (messages[0].msg_hdr.msg_flags & MSG_TRUNC) out->size++;
    return 0;
}

static ptrdiff_t receive_now(coax_udp *udp, void *buf, size_t capacity, coax_address *from) {
    struct envelope envelope;
    if (udp->read_ahead) take_read_ahead(udp, &envelope, buf, capacity);
    else if (udp->watch.handle.is_drained) return -EAGAIN;
    else co_try receive_several(udp, &envelope, buf, capacity);
    if (from) co_try coax__format_address(from, &envelope.sender);
    return envelope.size > capacity ? -EMSGSIZE : (ptrdiff_t)envelope.size;
}

co_async ptrdiff_t coax_udp_receive(coax_udp *udp, void *buf, size_t capacity, coax_address *from) {
    coax__add_user(&udp->watch.handle);
    co_defer coax__leave_watch(&udp->watch);
    int error = co_await coax_mutex_lock(&udp->turn);
    co_defer if (!error) coax_mutex_unlock(&udp->turn);
    co_try coax__unless_closed(&udp->watch.handle, error);
    ptrdiff_t result;
    while ((result = receive_now(udp, buf, capacity, from)) == -EAGAIN) {
        co_try co_await coax__poll_watch(&udp->watch, COAX_READABLE);
        udp->watch.handle.is_drained = false;
    }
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
