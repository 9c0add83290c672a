/* The io_uring back end. Requests gather in the ring, and one system call a turn submits them all.
 *
 * A socket is read in one of two ways. Small messages come by multishot receive into a ring of
 * buffers that all sockets share. They are copied out at once, so no connection can keep a buffer
 * from the others. A socket that fills a buffer, or outruns its reader, is polled instead and read
 * only when its task asks: that saves the copy, and lets TCP hold the peer back. */
#define _GNU_SOURCE
#include "backend/direct.h"
#include "platform/platform.h"

#include <liburing.h>
#include <poll.h>
#include <sys/mman.h>

enum {
    SUBMISSIONS = 1024,
    COMPLETIONS = 4096,
    BUFFER_COUNT = 128,
    BUFFER_SIZE = 16 * 1024,
    BUFFER_RING_SIZE = 4096,
    /* Spreads the buffers' first bytes over the cache's sets. */
    BUFFER_STRIDE = BUFFER_SIZE + 1088,
    MAPPING_SIZE = BUFFER_RING_SIZE + BUFFER_COUNT * BUFFER_STRIDE,
    SEND_SIZE_MAX = 1 << 30,
};

/* From Linux 6.15, and so not in liburing 2.3's headers. */
enum { FEATURE_NO_IOWAIT = 1 << 17, ENTER_NO_IOWAIT = 1 << 7 };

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

static struct uring *uring_of(struct coax__backend *backend) { return (struct uring *)backend; }

static bool is_in_flight(const struct coax__handle *handle, enum request request) {
    return handle->state & 1 << request;
}

static void check_entered(int result) {
    if (result >= 0 || result == -ETIME || result == -EINTR) return;
    if (result == -EAGAIN || result == -EBUSY) return; /* the requests stay queued */
    coax__log("coax: io_uring_enter failed: %s", coax_strerror(result));
    coax__abort();
}

static struct io_uring_sqe *queue_request(struct uring *self, struct coax__handle *handle,
                                          enum request request) {
    struct io_uring_sqe *entry;
    while (!(entry = io_uring_get_sqe(&self->ring))) check_entered(io_uring_submit(&self->ring));
    entry->user_data = (uintptr_t)handle | request;
    if (handle) handle->state |= 1 << request;
    return entry;
}

static void cancel(struct uring *self, struct coax__handle *handle, enum request request) {
    struct io_uring_sqe *entry = queue_request(self, NULL, CANCEL);
    io_uring_prep_cancel64(entry, (uintptr_t)handle | request, 0);
    entry->flags |= IOSQE_CQE_SKIP_SUCCESS;
}

static void stop_multishot(struct uring *self, struct coax__handle *handle) {
    if (!is_in_flight(handle, MULTISHOT) || handle->state & STOPPING) return;
    handle->state |= STOPPING;
    cancel(self, handle, MULTISHOT);
}

static void start_poll(struct uring *self, struct coax__handle *handle, enum request request) {
    if (is_in_flight(handle, request)) return;
    struct io_uring_sqe *entry = queue_request(self, handle, request);
    /* The kernel adds POLLRDHUP to every poll. Once the peer has finished sending, a single poll
     * for output would end at once, for nothing, again and again. */
    if (request == POLL_OUTPUT && handle->state & PEER_FINISHED)
        io_uring_prep_poll_multishot(entry, handle->descriptor, POLLOUT);
    else
        io_uring_prep_poll_add(entry, handle->descriptor, request == POLL_INPUT ? POLLIN : POLLOUT);
}

static void watch_doorbell(struct uring *self) {
    io_uring_prep_poll_add(queue_request(self, NULL, DOORBELL), self->doorbell->descriptor, POLLIN);
}

static char *buffer_at(const struct uring *self, unsigned id) {
    return (char *)self->buffer_ring + BUFFER_RING_SIZE + (size_t)id * BUFFER_STRIDE;
}

static void provide_buffer(struct uring *self, unsigned id) {
    io_uring_buf_ring_add(self->buffer_ring, buffer_at(self, id), BUFFER_SIZE, (unsigned short)id,
                          BUFFER_COUNT - 1, 0);
    io_uring_buf_ring_advance(self->buffer_ring, 1);
}

/* Operations */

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

/* Completions */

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

/* Returns the events. A multishot poll is told to end once it has found any. */
static int take_poll_result(struct uring *self, struct coax__handle *handle, enum request request,
                            int result) {
    if (result < 0) return is_void(result) ? 0 : result;
    int events = coax__from_poll_bits((unsigned)result);
    if (result & POLLRDHUP) handle->state |= PEER_FINISHED;
    if (events && is_in_flight(handle, request)) cancel(self, handle, request);
    return events;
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
        watch_doorbell(self);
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
    if (handle->kind == COAX__WATCH)
        coax_wake_all(&handle->waiters, take_poll_result(self, handle, request, result));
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

COAX__INLINE void complete_all(struct uring *self, struct io_uring *ring) {
    struct io_uring_cqe *completion;
    unsigned head;
    unsigned count = 0;
    io_uring_for_each_cqe(ring, head, completion) {
        complete(self, completion);
        count++;
    }
    io_uring_cq_advance(ring, count);
}

static void wait_for_completions(struct coax__backend *backend, int64_t timeout_ns) {
    struct uring *self = uring_of(backend);
    check_entered(enter(&self->ring, timeout_ns));
    complete_all(self, &self->ring);
}

/* Only polls ever wait here, so the kernel's verdict on a request comes without delay. The
 * cancel is repeated because it can miss a request that is just being retried. */
static void detach(struct coax__backend *backend, struct coax__handle *handle) {
    while (handle->state & IN_FLIGHT) {
        for (enum request request = MULTISHOT; request <= SEND; request++)
            if (is_in_flight(handle, request)) cancel(uring_of(backend), handle, request);
        wait_for_completions(backend, COAX_MILLISECOND);
    }
    handle->state = 0;
}

/* Starting and ending */

static void cancel_all(struct io_uring *ring) {
    struct io_uring_sync_cancel_reg all = {.flags = IORING_ASYNC_CANCEL_ANY, .timeout = {1, 0}};
    io_uring_register_sync_cancel(ring, &all);
    io_uring_get_events(ring);
}

static void close_ring(struct uring *self) {
    /* Left to the ring's own ending, sockets would stay open for a while after the process. */
    cancel_all(&self->ring);
    io_uring_queue_exit(&self->ring);
    if (self->buffer_ring) munmap(self->buffer_ring, MAPPING_SIZE);
}

static void close_uring(struct coax__backend *backend) {
    close_ring(uring_of(backend));
    coax__release(backend, sizeof(struct uring));
}

static int set_up_buffers(struct uring *self) {
    void *mapping =
        mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return -errno;
    /* Most of a buffer is never touched, and should cost nothing. */
    madvise(mapping, MAPPING_SIZE, MADV_NOHUGEPAGE);
    self->buffer_ring = mapping;
    for (unsigned id = 0; id < BUFFER_COUNT; id++) provide_buffer(self, id);
    struct io_uring_buf_reg ring = {.ring_addr = (uintptr_t)mapping, .ring_entries = BUFFER_COUNT};
    return io_uring_register_buf_ring(&self->ring, &ring, 0);
}

static int open_ring(struct uring *self, unsigned task_run_flag) {
    struct io_uring_params parameters = {
        .flags = IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_SINGLE_ISSUER |
                 task_run_flag,
        .cq_entries = COMPLETIONS,
    };
    co_try io_uring_queue_init_params(SUBMISSIONS, &self->ring, &parameters);
    int error = set_up_buffers(self);
    if (error) close_ring(self);
    return error;
}

/* Under another loop */

static bool has_work(const struct io_uring *ring) {
    return poll(&(struct pollfd){.fd = ring->ring_fd, .events = POLLIN}, 1, 0) != 0;
}

/* Deferred work wakes nobody who polls the ring, and signals a registered eventfd milliseconds
 * late. So a host needs a ring that defers nothing. Requests that are cancelled in the old one are
 * made again in that. */
static int stop_deferring(struct uring *self) {
    struct uring other = {0};
    co_try open_ring(&other, IORING_SETUP_COOP_TASKRUN);
    while (self->file_reads || io_uring_sq_ready(&self->ring))
        wait_for_completions(&self->backend, self->file_reads ? COAX_MILLISECOND : 0);

    struct uring old = *self;
    self->ring = other.ring;
    /* As in detach, one cancel can miss a request. */
    for (int quiet_rounds = 0; quiet_rounds < 2;) {
        cancel_all(&old.ring);
        quiet_rounds = has_work(&old.ring) ? 0 : quiet_rounds + 1;
        complete_all(self, &old.ring);
    }
    self->buffer_ring = other.buffer_ring;
    close_ring(&old);
    return 0;
}

static int open_descriptor(struct coax__backend *backend) {
    struct uring *self = uring_of(backend);
    if (self->ring.flags & IORING_SETUP_DEFER_TASKRUN) co_try stop_deferring(self);
    return coax__duplicate(self->ring.ring_fd);
}

static bool settle(struct coax__backend *backend) {
    struct io_uring *ring = &uring_of(backend)->ring;
    if (io_uring_sq_ready(ring)) check_entered(io_uring_submit(ring));
    return !io_uring_sq_ready(ring) && !io_uring_cq_ready(ring);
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
                    .wait = wait_for_completions,
                    .open_descriptor = open_descriptor,
                    .settle = settle,
                    .close = close_uring},
        .doorbell = doorbell,
    };
    /* This is the newest feature used here (Linux 6.1), so asking for it probes for all. */
    int error = open_ring(self, IORING_SETUP_DEFER_TASKRUN);
    if (error) {
        coax__release(self, sizeof *self);
        return error;
    }
    watch_doorbell(self);
    *out = &self->backend;
    return 0;
}
