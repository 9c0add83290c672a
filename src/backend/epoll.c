/* The epoll back end. Streams and listeners are edge-triggered, and registered at their first wait.
 * Events are delivered before any task runs, so none can be stale. */
#define _GNU_SOURCE
#include "backend/direct.h"
#include "platform/platform.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/time_types.h>

enum { EVENTS_MAX = 256 };

/* handle->state. A watch keeps in the first two bits the events that it is armed for. */
enum {
    ARMED_EVENTS = COAX_READABLE | COAX_WRITABLE,
    REGISTERED = 1 << 2,
    DRAINED = 1 << 3,        /* there is nothing to read until the next event */
    READ_TO_EAGAIN = 1 << 4, /* a short read no longer proves that */
    SENDING = 1 << 5,
    WATCHING_OUTPUT = 1 << 6,
    STAYS_ARMED = 1 << 7,
};

struct epoll {
    struct coax__backend backend;
    struct coax__doorbell *doorbell;
    int descriptor;
    bool has_only_milliseconds;
    struct epoll_event events[EVENTS_MAX];
};

static struct epoll *epoll_of(struct coax__backend *backend) { return (struct epoll *)backend; }

static int subscribe(struct epoll *self, struct coax__handle *handle, uint32_t bits) {
    int operation = handle->state & REGISTERED ? EPOLL_CTL_MOD : EPOLL_CTL_ADD;
    struct epoll_event event = {.events = bits, .data.ptr = handle};
    if (epoll_ctl(self->descriptor, operation, handle->descriptor, &event) < 0) return -errno;
    handle->state |= REGISTERED;
    return 0;
}

static int subscribe_to_edges(struct epoll *self, struct coax__handle *handle, bool of_output) {
    uint32_t input = EPOLLET | EPOLLIN | EPOLLRDHUP | EPOLLPRI;
    int error = subscribe(self, handle, of_output ? input | EPOLLOUT : input);
    if (error) return error;
    handle->state &= ~WATCHING_OUTPUT;
    if (of_output) handle->state |= WATCHING_OUTPUT;
    return 0;
}

static int expect_input(struct epoll *self, struct coax__handle *handle) {
    int error = handle->state & REGISTERED ? 0 : subscribe_to_edges(self, handle, false);
    if (error) return error;
    handle->state |= DRAINED;
    return -EAGAIN;
}

static ptrdiff_t receive(struct coax__backend *backend, struct coax__handle *stream, void *buffer,
                         size_t capacity) {
    if (stream->state & DRAINED) return -EAGAIN;
    bool is_tcp = stream->kind == COAX__TCP;
    /* Registering reports what is there already, which saves a new connection a read in vain. */
    if (is_tcp && !(stream->state & REGISTERED)) return expect_input(epoll_of(backend), stream);

    ptrdiff_t result = coax__receive_now(stream, buffer, capacity);
    if (result == -EAGAIN) return expect_input(epoll_of(backend), stream);
    if (is_tcp && result > 0 && (size_t)result < capacity && !(stream->state & READ_TO_EAGAIN))
        stream->state |= DRAINED;
    return result;
}

static int start_send(struct coax__backend *backend, struct coax__handle *stream, coax_view bytes) {
    (void)bytes;
    bool is_watching = stream->state & WATCHING_OUTPUT;
    int error = is_watching ? 0 : subscribe_to_edges(epoll_of(backend), stream, true);
    if (!error) stream->state |= SENDING;
    return error;
}

static int accept_one(struct coax__backend *backend, struct coax__handle *listener,
                      bool may_run_ahead) {
    (void)may_run_ahead;
    if (listener->state & DRAINED) return -EAGAIN;
    int result = coax__accept_now(listener);
    return result == -EAGAIN ? expect_input(epoll_of(backend), listener) : result;
}

static int poll_once(struct coax__backend *backend, struct coax__handle *watch, int events) {
    int armed = watch->state & ARMED_EVENTS;
    if (!(events & ~armed)) return -EAGAIN;
    bool stays_armed = watch->is_drained && (armed | events) == COAX_READABLE;
    uint32_t mode = stays_armed ? EPOLLET : EPOLLONESHOT;
    int error = subscribe(epoll_of(backend), watch, mode | coax__to_poll_bits(armed | events));
    if (error == -EPERM) return events; /* a file, which is always ready */
    if (error) return error;
    watch->state &= ~STAYS_ARMED;
    watch->state |= stays_armed ? events | STAYS_ARMED : events;
    return -EAGAIN;
}

static void end_send(struct coax__handle *stream) {
    stream->state &= ~SENDING;
    coax__on_sent(stream, 0);
}

static void detach(struct coax__backend *backend, struct coax__handle *handle) {
    if (handle->state & SENDING) end_send(handle);
    /* Closing is not enough: the registration lasts as long as any duplicate of the descriptor. */
    if (handle->state & REGISTERED)
        epoll_ctl(epoll_of(backend)->descriptor, EPOLL_CTL_DEL, handle->descriptor, NULL);
    handle->state = 0;
}

static void deliver_edge(struct epoll *self, struct coax__handle *handle, uint32_t bits) {
    /* The end of the stream can share an edge with data, and a read stops short at urgent data. */
    if (bits & (EPOLLRDHUP | EPOLLPRI | EPOLLHUP | EPOLLERR)) handle->state |= READ_TO_EAGAIN;
    if (bits & ~(uint32_t)EPOLLOUT) {
        handle->state &= ~DRAINED;
        coax_wake_all(&handle->waiters, 0);
    }
    if (!(bits & (EPOLLOUT | EPOLLHUP | EPOLLERR))) return;
    /* Output stays watched until an event finds no use, so a long transfer subscribes once. */
    if (handle->state & SENDING) end_send(handle);
    else if (handle->state & WATCHING_OUTPUT) subscribe_to_edges(self, handle, false);
}

static void deliver(struct epoll *self, struct coax__handle *handle, uint32_t bits) {
    if (!handle) {
        coax__doorbell_clear(self->doorbell);
    } else if (handle->kind == COAX__WATCH) {
        if (!(handle->state & STAYS_ARMED)) handle->state &= ~ARMED_EVENTS;
        handle->is_drained = false;
        coax_wake_all(&handle->waiters, coax__from_poll_bits(bits));
    } else {
        deliver_edge(self, handle, bits);
    }
}

static int to_milliseconds(int64_t ns) {
    if (ns == COAX_NEVER) return -1;
    int64_t rounded_up = ns / COAX_MILLISECOND + (ns % COAX_MILLISECOND != 0);
    return rounded_up < INT_MAX ? (int)rounded_up : INT_MAX;
}

static int collect_events(struct epoll *self, int64_t timeout_ns) {
    if (timeout_ns && timeout_ns != COAX_NEVER && !self->has_only_milliseconds) {
        struct __kernel_timespec timeout = {timeout_ns / COAX_SECOND, timeout_ns % COAX_SECOND};
        int count = coax__int_or_errno((int)syscall(SYS_epoll_pwait2, self->descriptor,
                                                    self->events, EVENTS_MAX, &timeout, NULL, 0));
        /* Kernels before 5.11 lack the call, and older container profiles forbid it. */
        if (count != -ENOSYS && count != -EPERM) return count;
        self->has_only_milliseconds = true;
    }
    return coax__int_or_errno(
        epoll_wait(self->descriptor, self->events, EVENTS_MAX, to_milliseconds(timeout_ns)));
}

static void wait_for_events(struct coax__backend *backend, int64_t timeout_ns) {
    struct epoll *self = epoll_of(backend);
    int count = collect_events(self, timeout_ns);
    if (count < 0 && count != -EINTR) {
        coax__log("coax: epoll_wait failed: %s", coax_strerror(count));
        coax__abort();
    }
    for (int i = 0; i < count; i++) deliver(self, self->events[i].data.ptr, self->events[i].events);
}

static int open_descriptor(struct coax__backend *backend) {
    return coax__duplicate(epoll_of(backend)->descriptor);
}

static bool settle(struct coax__backend *backend) {
    (void)backend;
    return true;
}

static void close_epoll(struct coax__backend *backend) {
    close(epoll_of(backend)->descriptor);
    coax__release(backend, sizeof(struct epoll));
}

int coax__open_epoll(struct coax__backend **out, struct coax__doorbell *doorbell) {
    int descriptor = epoll_create1(EPOLL_CLOEXEC);
    if (descriptor < 0) return -errno;
    struct epoll_event ring = {.events = EPOLLIN};
    int error =
        coax__int_or_errno(epoll_ctl(descriptor, EPOLL_CTL_ADD, doorbell->descriptor, &ring));
    if (error) {
        close(descriptor);
        return error;
    }
    struct epoll *self = coax__allocate(sizeof *self, _Alignof(struct epoll));
    *self = (struct epoll){
        .backend = {.receive = receive,
                    .start_send = start_send,
                    .accept = accept_one,
                    .poll = poll_once,
                    .detach = detach,
                    .wait = wait_for_events,
                    .open_descriptor = open_descriptor,
                    .settle = settle,
                    .close = close_epoll},
        .doorbell = doorbell,
        .descriptor = descriptor,
        .has_only_milliseconds = coax__is_under_valgrind(), /* which warns of the newer call */
    };
    *out = &self->backend;
    return 0;
}
