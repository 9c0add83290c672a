#define _GNU_SOURCE
#include "backend/direct.h"

#include "common/sigpipe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

int coax__duplicate(int descriptor) {
    return coax__int_or_errno(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
}

int coax__accept_now(const struct coax__handle *listener) {
    int result;
    do {
        result = coax__int_or_errno(accept4(listener->descriptor, NULL, NULL, COAX__ACCEPT_FLAGS));
    } while (result == -EINTR);
    return result;
}

ptrdiff_t coax__read_now(const struct coax__handle *stream, void *buffer, size_t capacity) {
    ptrdiff_t result;
    do {
        result = coax__or_errno(read(stream->descriptor, buffer, capacity));
    } while (result == -EINTR);
    /* This is how a pseudo-terminal says that its other side has closed. */
    return result == -EIO && stream->kind == COAX__TERMINAL ? 0 : result;
}

static ptrdiff_t send_parts(const struct coax__handle *stream, const coax_view *parts,
                            size_t count) {
    struct iovec vectors[COAX__PARTS_MAX];
    size_t size = 0;
    for (size_t i = 0; i < count; i++) {
        vectors[i] = (struct iovec){(void *)parts[i].data, parts[i].size};
        size += parts[i].size;
    }
    if (coax__is_socket(stream)) {
        struct msghdr message = {.msg_iov = vectors, .msg_iovlen = count};
        return coax__or_errno(sendmsg(stream->descriptor, &message, COAX__SEND_FLAGS));
    }
    struct coax__sigpipe_guard guard;
    coax__block_sigpipe(&guard);
    ptrdiff_t result = coax__or_errno(writev(stream->descriptor, vectors, (int)count));
    coax__restore_sigpipe(&guard, result != (ptrdiff_t)size);
    return result;
}

ptrdiff_t coax__send_parts_now(const struct coax__handle *stream, const coax_view *parts,
                               size_t count) {
    ptrdiff_t result;
    do { result = send_parts(stream, parts, count); } while (result == -EINTR);
    return result;
}

ptrdiff_t coax__sendfile_now(const struct coax__handle *stream, int file, uint64_t offset,
                             size_t size) {
    struct coax__sigpipe_guard guard;
    coax__block_sigpipe(&guard);
    off64_t position = (off64_t)offset;
    ptrdiff_t result;
    do {
        result = coax__or_errno(sendfile64(stream->descriptor, file, &position, size));
    } while (result == -EINTR);
    coax__restore_sigpipe(&guard, result != (ptrdiff_t)size);
    return result;
}

unsigned coax__to_poll_bits(int events) {
    return (events & COAX_READABLE ? POLLIN : 0U) | (events & COAX_WRITABLE ? POLLOUT : 0U);
}

int coax__from_poll_bits(unsigned bits) {
    /* An empty pipe whose writer has closed reports a hang-up and nothing else. */
    if (bits & (POLLERR | POLLHUP | POLLNVAL)) return COAX_READABLE | COAX_WRITABLE;
    return (bits & POLLIN ? COAX_READABLE : 0) | (bits & POLLOUT ? COAX_WRITABLE : 0);
}
