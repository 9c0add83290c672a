/* Making and ending a ring and its buffers. */
#define _GNU_SOURCE
#include "backend/uring/uring.h"

#include <sys/mman.h>

enum {
    SUBMISSIONS = 1024,
    COMPLETIONS = 4096,
    MAPPING_SIZE = BUFFER_RING_SIZE + BUFFER_COUNT * BUFFER_STRIDE,
};

void coax__check_entered(int result) {
    if (result >= 0 || result == -ETIME || result == -EINTR) return;
    if (result == -EAGAIN || result == -EBUSY) return; /* the requests stay queued */
    coax__log("coax: io_uring_enter failed: %s", coax_strerror(result));
    coax__abort();
}

void coax__cancel_all(struct io_uring *ring) {
    struct io_uring_sync_cancel_reg all = {.flags = IORING_ASYNC_CANCEL_ANY, .timeout = {1, 0}};
    io_uring_register_sync_cancel(ring, &all);
    io_uring_get_events(ring);
}

void coax__close_ring(struct uring *self) {
    /* Left to the ring's own ending, sockets would stay open for a while after the process. */
    coax__cancel_all(&self->ring);
    io_uring_queue_exit(&self->ring);
    if (self->buffer_ring) munmap(self->buffer_ring, MAPPING_SIZE);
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

int coax__open_ring(struct uring *self, unsigned task_run_flag) {
    struct io_uring_params parameters = {
        .flags = IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_SINGLE_ISSUER |
                 task_run_flag,
        .cq_entries = COMPLETIONS,
    };
    co_try io_uring_queue_init_params(SUBMISSIONS, &self->ring, &parameters);
    int error = set_up_buffers(self);
    if (error) coax__close_ring(self);
    return error;
}
