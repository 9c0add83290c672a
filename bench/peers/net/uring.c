/* Floor: io_uring. Multishot accept into registered files, multishot recv from a provided buffer
 * ring, SINGLE_ISSUER | DEFER_TASKRUN, one io_uring_enter per batch. Raw replies are sent straight
 * from the buffer they arrived in. An idle connection owns no buffer.
 *
 * PEERS_OPTS: nodefer (default task work), nofixed (ordinary descriptors), oneshot (one recv per
 * message), spin (never sleep), gather (wait up to 250 us for more completions). */
#include "frames.h"
#include "techniques.h"
#include <liburing.h>
#include <sys/resource.h>

enum {
    BUFFERS = 256,
    STRIDE = READ_SIZE + 1088 /* spreads the buffers over cache sets */,
    MAX_QUEUED = 16
};
enum { ACCEPT, RECV, SEND, IGNORE, TAG_MASK = 7 };

/* Bytes to send: a provided buffer (raw) or replies in a recycled heap buffer (framed). */
struct chunk {
    struct chunk *next;
    struct buf b;
    size_t sent;
};

struct conn {
    int fd;
    uint16_t queued;
    bool receiving, cancelled, starved, eof, broken;
    struct chunk *head, *tail; /* the head is in flight */
    struct conn *next_starved;
    struct buf partial;
};

struct loop {
    struct io_uring ring;
    struct io_uring_buf_ring *free_buffers;
    int listener;
    unsigned held; /* provided buffers not in the ring */
    struct conn *starved;
    struct chunk *spare, provided[BUFFERS];
};

static bool fixed, multishot, spin, gather;

static struct io_uring_sqe *get_sqe(struct loop *l, struct conn *c, unsigned tag) {
    struct io_uring_sqe *s;
    while (!(s = io_uring_get_sqe(&l->ring))) io_uring_submit(&l->ring);
    s->user_data = (uintptr_t)c | tag;
    return s;
}

static void give_back(struct loop *l, struct chunk *k) {
    io_uring_buf_ring_add(l->free_buffers, k->b.p, READ_SIZE, k - l->provided, BUFFERS - 1, 0);
    io_uring_buf_ring_advance(l->free_buffers, 1);
    l->held--;
}

static void release(struct loop *l, struct chunk *k) {
    if (!framed) {
        give_back(l, k);
        return;
    }
    k->next = l->spare;
    l->spare = k;
}

static void start_accept(struct loop *l) {
    struct io_uring_sqe *s = get_sqe(l, NULL, ACCEPT);
    if (fixed) io_uring_prep_multishot_accept_direct(s, l->listener, NULL, NULL, 0);
    else io_uring_prep_multishot_accept(s, l->listener, NULL, NULL, 0);
}

static void start_send(struct loop *l, struct conn *c) {
    struct chunk *k = c->head;
    struct io_uring_sqe *s = get_sqe(l, c, SEND);
    io_uring_prep_send(s, c->fd, k->b.p + k->sent, k->b.len - k->sent, 0);
    if (fixed) s->flags |= IOSQE_FIXED_FILE;
}

/* Starts or stops receiving, or closes, as the connection's state demands. */
static void settle(struct loop *l, struct conn *c) {
    struct io_uring_sqe *s;
    bool want = !c->eof && !c->broken && c->queued < MAX_QUEUED;
    if (c->starved || (c->receiving && (want || c->cancelled))) return;
    if (c->receiving) {
        s = get_sqe(l, NULL, IGNORE);
        io_uring_prep_cancel64(s, (uintptr_t)c | RECV, 0);
        c->cancelled = true;
    } else if (want) {
        s = get_sqe(l, c, RECV);
        if (multishot) io_uring_prep_recv_multishot(s, c->fd, NULL, 0, 0);
        else io_uring_prep_recv(s, c->fd, NULL, 0, 0);
        s->flags |= IOSQE_BUFFER_SELECT | (fixed ? IOSQE_FIXED_FILE : 0);
        s->buf_group = 0;
        c->receiving = true;
    } else if (!c->head) {
        s = get_sqe(l, NULL, IGNORE);
        if (fixed) io_uring_prep_close_direct(s, c->fd);
        else io_uring_prep_close(s, c->fd);
        s->flags |= IOSQE_CQE_SKIP_SUCCESS;
        buf_free(&c->partial);
        free(c);
    }
}

static void on_data(struct loop *l, struct conn *c, struct chunk *k, size_t n) {
    k->b.len = n;
    if (framed) {
        struct chunk *in = k;
        if ((k = l->spare)) l->spare = k->next;
        else k = must(calloc(1, sizeof *k));
        k->b.len = 0;
        if (!frames_feed(&c->partial, in->b.p, n, &k->b)) c->broken = true;
        give_back(l, in);
    }
    if (c->broken || !k->b.len) {
        release(l, k);
        return;
    }
    k->next = NULL;
    k->sent = 0;
    if (c->queued++) {
        c->tail = c->tail->next = k;
    } else {
        c->head = c->tail = k;
        start_send(l, c);
    }
}

static void on_recv(struct loop *l, struct conn *c, int res, unsigned flags) {
    if (!(flags & IORING_CQE_F_MORE)) c->receiving = c->cancelled = false;
    if (flags & IORING_CQE_F_BUFFER) {
        l->held++;
        on_data(l, c, &l->provided[flags >> IORING_CQE_BUFFER_SHIFT], res > 0 ? res : 0);
    }
    if (res == -ENOBUFS) {
        c->starved = true;
        c->next_starved = l->starved;
        l->starved = c;
    } else if (res <= 0 && res != -ECANCELED) {
        c->eof = true;
    }
    settle(l, c);
}

static void on_send(struct loop *l, struct conn *c, int res) {
    if (res < 0) c->broken = true;
    else c->head->sent += res;
    while (c->head && (c->broken || c->head->sent == c->head->b.len)) {
        struct chunk *k = c->head;
        c->head = k->next;
        c->queued--;
        release(l, k);
    }
    if (c->head) start_send(l, c);
    settle(l, c);
}

static void setup(struct loop *l) {
    struct io_uring_params p = {.flags = IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL,
                                .cq_entries = 4096};
    struct rlimit files;
    int err;
    if (!opt("nodefer")) p.flags |= IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN;
    if ((errno = -io_uring_queue_init_params(1024, &l->ring, &p))) die("io_uring_queue_init");
    io_uring_register_ring_fd(&l->ring);
    getrlimit(RLIMIT_NOFILE, &files);
    if (files.rlim_cur > 65536) files.rlim_cur = 65536;
    if (fixed && (errno = -io_uring_register_files_sparse(&l->ring, files.rlim_cur)))
        die("register files");
    if (!(l->free_buffers = io_uring_setup_buf_ring(&l->ring, BUFFERS, 0, 0, &err)))
        errno = -err, die("buffer ring");
    uint8_t *memory = must(aligned_alloc(64, (size_t)BUFFERS * STRIDE));
    l->held = BUFFERS;
    for (int i = 0; i < BUFFERS; i++) {
        l->provided[i].b.p = memory + (size_t)i * STRIDE;
        give_back(l, &l->provided[i]);
    }
    l->listener = listen_socket(0);
    start_accept(l);
}

static void *run(void *unused) {
    (void)unused;
    struct loop *l = must(calloc(1, sizeof *l));
    setup(l);
    announce();
    for (;;) {
        struct io_uring_cqe *e;
        int r = spin     ? io_uring_submit_and_get_events(&l->ring)
                : gather ? io_uring_submit_and_wait_min_timeout(
                               &l->ring, &e, 64, &(struct __kernel_timespec){1, 0}, 250, NULL)
                         : io_uring_submit_and_wait(&l->ring, 1);
        if (r < 0 && r != -EINTR && r != -EBUSY && r != -ETIME) errno = -r, die("io_uring_enter");
        unsigned head, seen = 0;
        io_uring_for_each_cqe(&l->ring, head, e) {
            struct conn *c = (struct conn *)(uintptr_t)(e->user_data & ~(uint64_t)TAG_MASK);
            seen++;
            switch (e->user_data & TAG_MASK) {
            case ACCEPT:
                if (!(e->flags & IORING_CQE_F_MORE)) start_accept(l);
                if (e->res < 0) break;
                c = must(calloc(1, sizeof *c));
                c->fd = e->res;
                settle(l, c);
                break;
            case RECV: on_recv(l, c, e->res, e->flags); break;
            case SEND: on_send(l, c, e->res); break;
            }
        }
        io_uring_cq_advance(&l->ring, seen);
        while (l->starved && l->held < BUFFERS) {
            struct conn *c = l->starved;
            l->starved = c->next_starved;
            c->starved = false;
            settle(l, c);
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    fixed = !opt("nofixed");
    multishot = !opt("oneshot");
    spin = opt("spin");
    gather = opt("gather");
    return server_main(argc, argv, run);
}
