/* The io_uring back end. Requests gather in the ring, and one system call a turn submits them all.
 *
 * A socket is read in one of two ways. Small messages come by multishot receive into a ring of
 * buffers that all sockets share. They are copied out at once, so no connection can keep a buffer
 * from the others. A socket that fills a buffer, or outruns its reader, is polled instead and read
 * only when its task asks: that saves the copy, and lets TCP hold the peer back. */
#ifndef COAX_BACKEND_URING_H
#define COAX_BACKEND_URING_H

#include "backend/direct.h"
#include "platform/platform.h"

#include <liburing.h>
#include <poll.h>

enum {
    BUFFER_COUNT = 128,
    BUFFER_SIZE = 16 * 1024,
    BUFFER_RING_SIZE = 4096,
    /* Spreads the buffers' first bytes over the cache's sets. */
    BUFFER_STRIDE = BUFFER_SIZE + 1088,
};

/* A request's user_data is its handle's address plus one of these. A handle has at most one request
 * of each sort in flight. A FILE_READ has the address of its coax__file_read. */
enum request { MULTISHOT, POLL_INPUT, POLL_OUTPUT, SEND, DOORBELL, CANCEL, FILE_READ };
enum { REQUEST_MASK = 7 };

/* handle->state */
enum {
    IN_FLIGHT = (1 << DOORBELL) - 1, /* a bit for each request */
    STOPPING = 1 << 4,               /* the multishot request has been told to end */
    DRAINED = 1 << 5,                /* poll before the next direct read */
    /* How many small direct reads in a row it takes to go back to multishot. */
    DIRECT_READ = 1 << 6,
    DIRECT_READS = 7 * DIRECT_READ,
    PEER_FINISHED = 1 << 9,
};

struct uring {
    struct coax__backend backend;
    struct io_uring ring;
    struct io_uring_buf_ring *buffer_ring; /* the buffers follow it */
    struct coax__doorbell *doorbell;
    size_t file_reads; /* in flight */
};

static inline struct uring *uring_of(struct coax__backend *backend) {
    return (struct uring *)backend;
}

static inline bool is_in_flight(const struct coax__handle *handle, enum request request) {
    return handle->state & 1 << request;
}

/* ring.c */

int coax__open_ring(struct uring *self, unsigned task_run_flag);
void coax__close_ring(struct uring *self);
void coax__cancel_all(struct io_uring *ring);

/* Aborts if the ring is broken. */
void coax__check_entered(int result);

/* completions.c */

void coax__wait_in_ring(struct coax__backend *backend, int64_t timeout_ns);
void coax__complete_all(struct uring *self, struct io_uring *ring);

/* hosted.c */

int coax__open_ring_descriptor(struct coax__backend *backend);
bool coax__settle_ring(struct coax__backend *backend);

/* Requests that both an operation and a completion may make */

static inline struct io_uring_sqe *queue_request(struct uring *self, struct coax__handle *handle,
                                                 enum request request) {
    struct io_uring_sqe *entry;
    while (!(entry = io_uring_get_sqe(&self->ring)))
        coax__check_entered(io_uring_submit(&self->ring));
    entry->user_data = (uintptr_t)handle | request;
    if (handle) handle->state |= 1 << request;
    return entry;
}

static inline void cancel(struct uring *self, struct coax__handle *handle, enum request request) {
    struct io_uring_sqe *entry = queue_request(self, NULL, CANCEL);
    io_uring_prep_cancel64(entry, (uintptr_t)handle | request, 0);
    entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
}

static inline void stop_multishot(struct uring *self, struct coax__handle *handle) {
    if (!is_in_flight(handle, MULTISHOT) || handle->state & STOPPING) return;
    handle->state |= STOPPING;
    cancel(self, handle, MULTISHOT);
}

static inline void start_poll(struct uring *self, struct coax__handle *handle,
                              enum request request) {
    if (is_in_flight(handle, request)) return;
    struct io_uring_sqe *entry = queue_request(self, handle, request);
    unsigned events = request == POLL_INPUT ? POLLIN : POLLOUT;
    /* The kernel adds POLLRDHUP to every poll. Once the peer has finished sending, a single poll
     * for output would end at once, for nothing, again and again. */
    if (request == POLL_INPUT ? handle->is_drained : handle->state & PEER_FINISHED)
        io_uring_prep_poll_multishot(entry, handle->descriptor, events);
    else io_uring_prep_poll_add(entry, handle->descriptor, events);
}

static inline void watch_doorbell(struct uring *self) {
    struct io_uring_sqe *entry = queue_request(self, NULL, DOORBELL);
    io_uring_prep_poll_multishot(entry, self->doorbell->descriptor, POLLIN);
}

static inline char *buffer_at(const struct uring *self, unsigned id) {
    return (char *)self->buffer_ring + BUFFER_RING_SIZE + (size_t)id * BUFFER_STRIDE;
}

static inline void provide_buffer(struct uring *self, unsigned id) {
    io_uring_buf_ring_add(self->buffer_ring, buffer_at(self, id), BUFFER_SIZE, (unsigned short)id,
                          BUFFER_COUNT - 1, 0);
    io_uring_buf_ring_advance(self->buffer_ring, 1);
}

#endif
