/* The back end's operations, each of which acts at once or queues a request. */
#define _GNU_SOURCE
#include "backend/uring/uring.h"

enum { SEND_SIZE_MAX = 1 << 30 };

static void start_receiving(struct uring *self, struct coax__handle *stream) {
    struct io_uring_sqe *entry = queue_request(self, stream, MULTISHOT);
    io_uring_prep_recv_multishot(entry, stream->descriptor, NULL, 0, 0);
    entry->flags |= IOSQE_BUFFER_SELECT;
    entry->buf_group = 0;
    stream->state &= ~DRAINED;
}

static void note_direct_read(struct coax__handle *stream, size_t size, size_t capacity) {
    if (size < capacity) stream->state |= DRAINED;
    if (size >= BUFFER_SIZE || size == capacity) stream->state |= DIRECT_READS;
    else stream->state -= DIRECT_READ;
}

static ptrdiff_t receive(struct coax__backend *backend, struct coax__handle *stream, void *buffer,
                         size_t capacity) {
    if (is_in_flight(stream, MULTISHOT) || is_in_flight(stream, POLL_INPUT)) return -EAGAIN;
    bool is_socket = coax__is_socket(stream);
    if (is_socket && !(stream->state & DIRECT_READS)) {
        start_receiving(uring_of(backend), stream);
        return -EAGAIN;
    }
    ptrdiff_t result =
        stream->state & DRAINED ? -EAGAIN : coax__receive_now(stream, buffer, capacity);
    if (result == -EAGAIN) start_poll(uring_of(backend), stream, POLL_INPUT);
    else if (result > 0 && is_socket) note_direct_read(stream, (size_t)result, capacity);
    return result;
}

static int start_send(struct coax__backend *backend, struct coax__handle *stream, coax_view bytes) {
    struct uring *self = uring_of(backend);
    size_t size = bytes.size < SEND_SIZE_MAX ? bytes.size : SEND_SIZE_MAX;
    /* Left to wait for room, a send to a peer that has finished sending would take a thread. */
    if (coax__is_socket(stream))
        io_uring_prep_send(queue_request(self, stream, SEND), stream->descriptor, bytes.data, size,
                           COAX__SEND_FLAGS);
    else start_poll(self, stream, POLL_OUTPUT);
    return 0;
}

static int accept_one(struct coax__backend *backend, struct coax__handle *listener,
                      bool may_run_ahead) {
    struct uring *self = uring_of(backend);
    if (is_in_flight(listener, MULTISHOT)) {
        if (!may_run_ahead) stop_multishot(self, listener);
        return -EAGAIN;
    }
    if (may_run_ahead) {
        io_uring_prep_multishot_accept(queue_request(self, listener, MULTISHOT),
                                       listener->descriptor, NULL, NULL, COAX__ACCEPT_FLAGS);
        return -EAGAIN;
    }
    int result = coax__accept_now(listener);
    if (result == -EAGAIN) start_poll(self, listener, POLL_INPUT);
    return result;
}

static int poll_once(struct coax__backend *backend, struct coax__handle *watch, int events) {
    if (events & COAX_READABLE) start_poll(uring_of(backend), watch, POLL_INPUT);
    if (events & COAX_WRITABLE) start_poll(uring_of(backend), watch, POLL_OUTPUT);
    return -EAGAIN;
}

static void start_file_read(struct coax__backend *backend, struct coax__file_read *read) {
    struct io_uring_sqe *entry = queue_request(uring_of(backend), NULL, FILE_READ);
    io_uring_prep_read(entry, read->descriptor, read->buffer, read->size, (uint64_t)read->offset);
    entry->user_data |= (uintptr_t)read;
    uring_of(backend)->file_reads++;
}

/* Only polls ever wait here, so the kernel's verdict on a request comes without delay. The
 * cancel is repeated because it can miss a request that is just being retried. */
static void detach(struct coax__backend *backend, struct coax__handle *handle) {
    while (handle->state & IN_FLIGHT) {
        for (enum request request = MULTISHOT; request <= SEND; request++)
            if (is_in_flight(handle, request)) cancel(uring_of(backend), handle, request);
        coax__wait_in_ring(backend, COAX_MILLISECOND);
    }
    handle->state = 0;
}

static void close_uring(struct coax__backend *backend) {
    coax__close_ring(uring_of(backend));
    coax__release(backend, sizeof(struct uring));
}

int coax__open_uring(struct coax__backend **out, struct coax__doorbell *doorbell) {
    struct uring *self = coax__allocate(sizeof *self, _Alignof(struct uring));
    *self = (struct uring){
        .backend = {.batches_sends = true,
                    .receive = receive,
                    .start_send = start_send,
                    .accept = accept_one,
                    .poll = poll_once,
                    .start_file_read = start_file_read,
                    .detach = detach,
                    .wait = coax__wait_in_ring,
                    .open_descriptor = coax__open_ring_descriptor,
                    .settle = coax__settle_ring,
                    .close = close_uring},
        .doorbell = doorbell,
    };
    /* This is the newest feature used here (Linux 6.1), so asking for it probes for all. */
    int error = coax__open_ring(self, IORING_SETUP_DEFER_TASKRUN);
    if (error) {
        coax__release(self, sizeof *self);
        return error;
    }
    watch_doorbell(self);
    *out = &self->backend;
    return 0;
}
