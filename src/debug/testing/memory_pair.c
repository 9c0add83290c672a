/* Two streams joined by a ring of bytes in each direction. */
#include <coax.h>
#include <coax/testing.h>

#include <errno.h>
#include <stdbool.h>

enum { DEFAULT_CAPACITY = 64 * 1024 };

/* One stream, and the bytes on their way to it. */
struct end {
    struct pair *pair;
    struct end *peer;
    char *ring;
    size_t written, read; /* ever */
    bool has_stopped_writing, is_closed;
    coax_waitlist waiters; /* its reader and the peer's writer */
};

struct pair {
    struct end ends[2];
    coax_faults faults;
    bool is_reset;
    char rings[];
};

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static size_t pair_size(coax_faults faults) { return sizeof(struct pair) + 2 * faults.capacity; }

static void wake_both(struct pair *pair) {
    coax_wake_all(&pair->ends[0].waiters, 0);
    coax_wake_all(&pair->ends[1].waiters, 0);
}

static void reset(struct pair *pair) {
    pair->is_reset = true;
    wake_both(pair);
}

static co_async int coax__await_pipe(struct end *end) {
    return co_await coax_wait(&end->waiters, NULL);
}

static co_async ptrdiff_t read_end(void *state, void *buf, size_t capacity) {
    struct end *end = state;
    struct pair *pair = end->pair;
    const coax_faults *faults = &pair->faults;
    while (end->read == end->written && !end->peer->has_stopped_writing && !pair->is_reset)
        co_try co_await coax__await_pipe(end);
    if (faults->delay_max_ns > 0)
        co_try co_await coax_sleep(1 + (int64_t)coax_test_random((uint64_t)faults->delay_max_ns));
    if (pair->is_reset) return -ECONNRESET;

    size_t size = least(capacity, end->written - end->read);
    if (faults->read_max) size = least(size, 1 + coax_test_random(faults->read_max));
    if (faults->reset_after) size = least(size, faults->reset_after - end->read);
    for (size_t i = 0; i < size; i++) ((char *)buf)[i] = end->ring[end->read++ % faults->capacity];
    coax_wake_all(&end->waiters, 0);
    if (size && end->read == faults->reset_after) reset(pair);
    return (ptrdiff_t)size;
}

static co_async int write_end(void *state, const void *buf, size_t size) {
    struct end *peer = ((struct end *)state)->peer;
    size_t capacity = peer->pair->faults.capacity;
    for (size_t done = 0;;) {
        if (peer->pair->is_reset) return -ECONNRESET;
        if (peer->is_closed) return -EPIPE;
        while (done < size && peer->written - peer->read < capacity)
            peer->ring[peer->written++ % capacity] = ((const char *)buf)[done++];
        coax_wake_all(&peer->waiters, 0);
        if (done == size) return 0;
        co_try co_await coax__await_pipe(peer);
    }
}

static co_async int shut_end(void *state) {
    struct end *end = state;
    end->has_stopped_writing = true;
    wake_both(end->pair);
    return 0;
}

/* Output that was cut short must not look like the whole. */
static co_async int close_end(void *state, int error) {
    struct end *end = state;
    end->is_closed = true;
    if (error) reset(end->pair);
    co_await shut_end(end);
    if (end->peer->is_closed) coax__release(end->pair, pair_size(end->pair->faults));
    return 0;
}

static const coax_transport transport = {
    .read = read_end, .write = write_end, .shutdown = shut_end, .close = close_end};

int coax_memory_pair(coax_stream **one, coax_stream **other, coax_faults faults) {
    *one = *other = NULL;
    if (!faults.capacity) faults.capacity = DEFAULT_CAPACITY;
    if (faults.capacity > SIZE_MAX / 4) return -EINVAL;
    struct pair *pair = coax__allocate(pair_size(faults), _Alignof(struct pair));
    *pair = (struct pair){.faults = faults};
    for (size_t i = 0; i < 2; i++)
        pair->ends[i] = (struct end){
            .pair = pair, .peer = &pair->ends[!i], .ring = pair->rings + i * faults.capacity};
    int error = coax_transport_open(one, &transport, &pair->ends[0], -1);
    if (!error)
        return coax_transport_open(other, &transport, &pair->ends[1], -1); /* I/O has started */
    coax__release(pair, pair_size(faults));
    return error;
}

int coax_reset_pair(coax_stream *either) {
    struct end *end = coax_transport_state(either, &transport);
    if (!end) return -EINVAL;
    reset(end->pair);
    return 0;
}
