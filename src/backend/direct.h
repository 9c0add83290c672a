/* System calls that act at once, shared by the back ends and the streams. Each gives a negative
 * errno value on failure, -EAGAIN if it would have to wait, and never -EINTR or a SIGPIPE. */
#ifndef COAX_BACKEND_DIRECT_H
#define COAX_BACKEND_DIRECT_H

#include "backend/backend.h"

#include <sys/socket.h>

enum {
    COAX__PARTS_MAX = 64,
    COAX__SEND_FLAGS = MSG_DONTWAIT | MSG_NOSIGNAL,
    COAX__ACCEPT_FLAGS = SOCK_NONBLOCK | SOCK_CLOEXEC,
};

static inline ptrdiff_t coax__or_errno(ptrdiff_t result) { return result < 0 ? -errno : result; }

static inline int coax__int_or_errno(int result) { return result < 0 ? -errno : result; }

/* Returns another descriptor for the same file, which no child program inherits. */
int coax__duplicate(int descriptor);

int coax__accept_now(const struct coax__handle *listener);

ptrdiff_t coax__read_now(const struct coax__handle *stream, void *buffer, size_t capacity);

COAX__INLINE ptrdiff_t coax__receive_now(const struct coax__handle *stream, void *buffer,
                                         size_t capacity) {
    if (!coax__is_socket(stream)) return coax__read_now(stream, buffer, capacity);
    ptrdiff_t result;
    do {
        result = coax__or_errno(recv(stream->descriptor, buffer, capacity, MSG_DONTWAIT));
    } while (result == -EINTR);
    return result;
}

/* Takes up to COAX__PARTS_MAX parts. */
ptrdiff_t coax__send_parts_now(const struct coax__handle *stream, const coax_view *parts,
                               size_t count);

COAX__INLINE ptrdiff_t coax__send_now(const struct coax__handle *stream, const char *bytes,
                                      size_t size) {
    if (!coax__is_socket(stream)) return coax__send_parts_now(stream, &(coax_view){bytes, size}, 1);
    ptrdiff_t result;
    do {
        result = coax__or_errno(send(stream->descriptor, bytes, size, COAX__SEND_FLAGS));
    } while (result == -EINTR);
    return result;
}

ptrdiff_t coax__sendfile_now(const struct coax__handle *stream, int file, uint64_t offset,
                             size_t size);

/* Between COAX_READABLE and COAX_WRITABLE, and the bits that poll, epoll and io_uring share. */
unsigned coax__to_poll_bits(int events);
int coax__from_poll_bits(unsigned bits);

#endif
