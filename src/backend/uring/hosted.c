/* The ring under another event loop, which watches its descriptor. */
#define _GNU_SOURCE
#include "backend/uring/uring.h"

static bool has_work(const struct io_uring *ring) {
    return poll(&(struct pollfd){.fd = ring->ring_fd, .events = POLLIN}, 1, 0) != 0;
}

/* Deferred work wakes nobody who polls the ring, and signals a registered eventfd milliseconds
 * late. So a host needs a ring that defers nothing. Requests that are cancelled in the old one are
 * made again in that. */
static int stop_deferring(struct uring *self) {
    struct uring other = {0};
    co_try coax__open_ring(&other, IORING_SETUP_COOP_TASKRUN);
    while (self->file_reads || io_uring_sq_ready(&self->ring))
        coax__wait_in_ring(&self->backend, self->file_reads ? COAX_MILLISECOND : 0);

    struct uring old = *self;
    self->ring = other.ring;
    /* As in detach, one cancel can miss a request. */
    for (int quiet_rounds = 0; quiet_rounds < 2;) {
        coax__cancel_all(&old.ring);
        quiet_rounds = has_work(&old.ring) ? 0 : quiet_rounds + 1;
        coax__complete_all(self, &old.ring);
    }
    self->buffer_ring = other.buffer_ring;
    coax__close_ring(&old);
    return 0;
}

int coax__open_ring_descriptor(struct coax__backend *backend) {
    struct uring *self = uring_of(backend);
    if (self->ring.flags & IORING_SETUP_DEFER_TASKRUN) co_try stop_deferring(self);
    return coax__duplicate(self->ring.ring_fd);
}

bool coax__settle_ring(struct coax__backend *backend) {
    struct io_uring *ring = &uring_of(backend)->ring;
    if (io_uring_sq_ready(ring)) coax__check_entered(io_uring_submit(ring));
    return !io_uring_sq_ready(ring) && !io_uring_cq_ready(ring);
}
