/* Entering the ring, and passing on what comes back. */
#define _GNU_SOURCE
#include "backend/uring/uring.h"

/* From Linux 6.15, and so not in liburing 2.3's headers. */
enum { FEATURE_NO_IOWAIT = 1 << 17, ENTER_NO_IOWAIT = 1 << 7 };

/* The request has ended without doing anything, and may be made again. */
static bool is_void(int result) {
    return result == -ECANCELED || result == -EAGAIN || result == -EINTR;
}

static void complete_receive(struct uring *self, struct coax__handle *stream, int result,
                             unsigned flags) {
    unsigned id = flags >> IORING_CQE_BUFFER_SHIFT;
    if (result == -ENOBUFS || is_void(result)) {
        stream->state |= DIRECT_READ; /* which needs no buffer, so it cannot starve */
        coax_wake_all(&stream->waiters, 0);
    } else if (!coax__on_received(stream, buffer_at(self, id), result) || result == BUFFER_SIZE) {
        stream->state |= DIRECT_READS;
        stop_multishot(self, stream);
    }
    if (flags & IORING_CQE_F_BUFFER) provide_buffer(self, id);
}

static void complete_accept(struct uring *self, struct coax__handle *listener, enum request request,
                            int result) {
    if (is_void(result) || (request == POLL_INPUT && result > 0))
        coax_wake_all(&listener->waiters, 0);
    else if (!coax__on_accepted(listener, result)) stop_multishot(self, listener);
}

/* Returns the events. A multishot poll for output is told to end once it has found any. */
static int take_poll_result(struct uring *self, struct coax__handle *handle, enum request request,
                            int result) {
    if (result < 0) return is_void(result) ? 0 : result;
    int events = coax__from_poll_bits((unsigned)result);
    if (result & POLLRDHUP) handle->state |= PEER_FINISHED;
    if (events && request == POLL_OUTPUT && is_in_flight(handle, request))
        cancel(self, handle, request);
    return events;
}

static void complete_watch(struct uring *self, struct coax__handle *watch, enum request request,
                           int result) {
    watch->is_drained = false;
    coax_wake_all(&watch->waiters, take_poll_result(self, watch, request, result));
}

static void complete_input_poll(struct coax__handle *stream, int result) {
    stream->state &= ~DRAINED;
    if (result < 0 && !is_void(result)) coax__on_received(stream, NULL, result);
    else coax_wake_all(&stream->waiters, 0);
}

static void complete_output_poll(struct uring *self, struct coax__handle *stream, int result) {
    result = take_poll_result(self, stream, POLL_OUTPUT, result);
    if (!is_in_flight(stream, POLL_OUTPUT)) coax__on_sent(stream, result < 0 ? result : 0);
}

static void complete_send(struct uring *self, struct coax__handle *stream, int result) {
    if (result == -EAGAIN) start_poll(self, stream, POLL_OUTPUT);
    else coax__on_sent(stream, is_void(result) ? 0 : result);
}

static void complete(struct uring *self, const struct io_uring_cqe *completion) {
    enum request request = completion->user_data & REQUEST_MASK;
    struct coax__handle *handle = (void *)(uintptr_t)(completion->user_data - request);
    int result = completion->res;
    if (request == DOORBELL) {
        coax__doorbell_clear(self->doorbell);
        if (!(completion->flags & IORING_CQE_F_MORE)) watch_doorbell(self);
    }
    if (!handle) return;
    if (request == FILE_READ) {
        struct coax__file_read *read = (void *)handle;
        self->file_reads--;
        read->done(read, result);
        return;
    }

    if (!(completion->flags & IORING_CQE_F_MORE))
        handle->state &= ~(request == MULTISHOT ? 1 << request | STOPPING : 1 << request);
    if (handle->kind == COAX__WATCH) complete_watch(self, handle, request, result);
    else if (handle->kind == COAX__LISTENER) complete_accept(self, handle, request, result);
    else if (request == MULTISHOT) complete_receive(self, handle, result, completion->flags);
    else if (request == POLL_INPUT) complete_input_poll(handle, result);
    else if (request == POLL_OUTPUT) complete_output_poll(self, handle, result);
    else complete_send(self, handle, result);
}

/* liburing 2.3's own waits cannot pass the flag that keeps an idle server out of iowait. */
static int sleep_in_ring(const struct io_uring *ring, int64_t timeout_ns) {
    struct __kernel_timespec timeout = {timeout_ns / COAX_SECOND, timeout_ns % COAX_SECOND};
    struct io_uring_getevents_arg limit = {.ts = (uintptr_t)&timeout};
    unsigned flags = IORING_ENTER_GETEVENTS;
    if (ring->features & FEATURE_NO_IOWAIT) flags |= ENTER_NO_IOWAIT;
    if (timeout_ns == COAX_NEVER) return io_uring_enter(ring->ring_fd, 0, 1, flags, NULL);
    return io_uring_enter2(ring->ring_fd, 0, 1, flags | IORING_ENTER_EXT_ARG, (void *)&limit,
                           sizeof limit);
}

static int enter(struct io_uring *ring, int64_t timeout_ns) {
    if (!timeout_ns || io_uring_sq_ready(ring)) {
        int result = io_uring_submit_and_get_events(ring);
        if (!timeout_ns || io_uring_cq_ready(ring) || io_uring_sq_ready(ring)) return result;
    }
    return sleep_in_ring(ring, timeout_ns);
}

void coax__complete_all(struct uring *self, struct io_uring *ring) {
    struct io_uring_cqe *completion;
    unsigned head;
    unsigned count = 0;
    io_uring_for_each_cqe(ring, head, completion) {
        complete(self, completion);
        count++;
    }
    io_uring_cq_advance(ring, count);
}

void coax__wait_in_ring(struct coax__backend *backend, int64_t timeout_ns) {
    struct uring *self = uring_of(backend);
    coax__check_entered(enter(&self->ring, timeout_ns));
    coax__complete_all(self, &self->ring);
}
