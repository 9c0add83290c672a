/* The libuv back end: a loop of its own, with a poll handle for each descriptor.
 *
 * libuv reports levels, and a change of interest costs it two system calls. So interest is dropped
 * only when an event finds no use, and small messages are read as soon as they are reported, or a
 * socket whose task is still in the run queue would be reported at every poll. A socket that fills
 * the buffer, or outruns its reader, is read only when its task asks. */
#include "backend/direct.h"
#include "clients/libuv/timeouts.h"
#include "platform/platform.h"

#include <fcntl.h>
#include <string.h>

enum { BUFFER_SIZE = 16 * 1024, FIRST_POLLER_COUNT = 64 };

_Static_assert((int)UV_READABLE == COAX_READABLE && (int)UV_WRITABLE == COAX_WRITABLE,
               "events pass unchanged");

/* handle->state */
enum {
    WANTED = UV_READABLE | UV_WRITABLE, /* the events that somebody has been promised */
    HAS_POLLER = 1 << 2,
    READS_DIRECTLY = 1 << 3,
};

struct poller {
    uv_poll_t poll;
    struct coax__handle *handle;
    int armed;
};

struct libuv {
    struct coax__backend backend;
    uv_loop_t loop;
    uv_timer_t timeout;
    uv_poll_t doorbell;
    struct poller **pollers; /* by descriptor */
    size_t poller_count;
    bool has_changes; /* which libuv tells the system of only when it next polls */
    char buffer[BUFFER_SIZE];
};

static struct libuv *libuv_of(struct coax__backend *backend) { return (struct libuv *)backend; }

/* Pollers */

static void on_events(uv_poll_t *poll, int status, int events);

static void arm(struct libuv *self, struct poller *poller, int events) {
    if (events == poller->armed) return;
    poller->armed = events;
    self->has_changes = true;
    if (events) uv_poll_start(&poller->poll, events, on_events);
    else uv_poll_stop(&poller->poll);
}

static void free_pollers(struct libuv *self) {
    if (self->pollers) coax__release(self->pollers, self->poller_count * sizeof(struct poller *));
}

static void make_room(struct libuv *self, size_t descriptor) {
    if (descriptor < self->poller_count) return;
    size_t count = FIRST_POLLER_COUNT + 2 * descriptor;
    size_t size = count * sizeof(struct poller *);
    struct poller **pollers = memset(coax__allocate(size, _Alignof(struct poller *)), 0, size);
    for (size_t i = 0; i < self->poller_count; i++) pollers[i] = self->pollers[i];
    free_pollers(self);
    self->pollers = pollers;
    self->poller_count = count;
}

static void free_poller(uv_handle_t *poller) { coax__release(poller, sizeof(struct poller)); }

static int add_poller(struct libuv *self, struct coax__handle *handle) {
    int descriptor = handle->descriptor;
    int flags = co_try coax__int_or_errno(fcntl(descriptor, F_GETFL));
    make_room(self, (size_t)descriptor);
    if (self->pollers[descriptor]) return -EEXIST;
    struct poller *poller = coax__allocate(sizeof *poller, _Alignof(struct poller));
    *poller = (struct poller){.handle = handle};
    int error = uv_poll_init(&self->loop, &poller->poll, descriptor);
    /* libuv sets O_NONBLOCK, which the descriptor's owner and the shell may share. */
    if (!(flags & O_NONBLOCK)) fcntl(descriptor, F_SETFL, flags);
    if (error) {
        free_poller((uv_handle_t *)poller);
        return error;
    }
    self->pollers[descriptor] = poller;
    handle->state |= HAS_POLLER;
    return 0;
}

/* Returns -EAGAIN, or an error. */
static int expect(struct coax__backend *backend, struct coax__handle *handle, int events) {
    struct libuv *self = libuv_of(backend);
    if (!(handle->state & HAS_POLLER)) co_try add_poller(self, handle);
    struct poller *poller = self->pollers[handle->descriptor];
    handle->state |= events;
    arm(self, poller, poller->armed | events);
    return -EAGAIN;
}

/* Operations */

static bool is_read_ahead(const struct coax__handle *handle) {
    return coax__is_socket(handle) && !(handle->state & READS_DIRECTLY);
}

static ptrdiff_t receive(struct coax__backend *backend, struct coax__handle *stream, void *buffer,
                         size_t capacity) {
    if (stream->state & UV_READABLE) return -EAGAIN;
    if (is_read_ahead(stream)) return expect(backend, stream, UV_READABLE);
    ptrdiff_t result = coax__receive_now(stream, buffer, capacity);
    if (result > 0 && result < BUFFER_SIZE && (size_t)result < capacity)
        stream->state &= ~READS_DIRECTLY;
    return result == -EAGAIN ? expect(backend, stream, UV_READABLE) : result;
}

static int start_send(struct coax__backend *backend, struct coax__handle *stream, coax_view bytes) {
    (void)bytes;
    int result = expect(backend, stream, UV_WRITABLE);
    return result == -EAGAIN ? 0 : result;
}

static int accept_one(struct coax__backend *backend, struct coax__handle *listener,
                      bool may_run_ahead) {
    (void)may_run_ahead;
    int result = listener->state & UV_READABLE ? -EAGAIN : coax__accept_now(listener);
    return result == -EAGAIN ? expect(backend, listener, UV_READABLE) : result;
}

static int poll_once(struct coax__backend *backend, struct coax__handle *watch, int events) {
    int result = expect(backend, watch, events);
    return result == UV_EPERM ? events : result; /* a file, which is always ready */
}

static void end_send(struct coax__handle *stream) {
    stream->state &= ~UV_WRITABLE;
    coax__on_sent(stream, 0);
}

static void detach(struct coax__backend *backend, struct coax__handle *handle) {
    if (handle->kind != COAX__WATCH && handle->state & UV_WRITABLE) end_send(handle);
    if (handle->state & HAS_POLLER) {
        struct poller **place = &libuv_of(backend)->pollers[handle->descriptor];
        uv_close((uv_handle_t *)*place, free_poller);
        *place = NULL;
    }
    handle->state = 0;
}

/* Events */

static void read_ahead(struct libuv *self, struct coax__handle *stream) {
    ptrdiff_t result = coax__receive_now(stream, self->buffer, sizeof self->buffer);
    if (result == -EAGAIN) return;
    if (!coax__on_received(stream, self->buffer, result) || result == BUFFER_SIZE)
        stream->state = (stream->state | READS_DIRECTLY) & ~UV_READABLE;
}

static void deliver(struct libuv *self, struct coax__handle *handle, int events) {
    if (handle->kind == COAX__WATCH) {
        handle->state &= ~WANTED;
        coax_wake_all(&handle->waiters, events);
        return;
    }
    if (events & UV_READABLE && is_read_ahead(handle)) {
        read_ahead(self, handle);
    } else if (events & UV_READABLE) {
        handle->state &= ~UV_READABLE;
        coax_wake_all(&handle->waiters, 0);
    }
    if (events & UV_WRITABLE) end_send(handle);
}

static void on_events(uv_poll_t *poll, int status, int events) {
    struct libuv *self = poll->loop->data;
    struct poller *poller = (struct poller *)poll;
    struct coax__handle *handle = poller->handle;
    /* libuv takes an error on the descriptor for its own, and stops. The next call will name it. */
    if (status < 0) {
        events = WANTED;
        poller->armed = 0;
    }
    int wanted = handle->state & events & WANTED;
    int unwanted = events & ~wanted;
    if (wanted) deliver(self, handle, wanted);
    arm(self, poller, (poller->armed & ~unwanted) | (handle->state & WANTED));
}

static void on_doorbell(uv_poll_t *poll, int status, int events) {
    (void)status;
    (void)events;
    coax__doorbell_clear(poll->data);
}

/* A timer that is due already fires ahead of the poll, which must then not sleep. */
static void on_timeout(uv_timer_t *timer) { uv_stop(timer->loop); }

static void wait_for_events(struct coax__backend *backend, int64_t timeout_ns) {
    struct libuv *self = libuv_of(backend);
    if (timeout_ns && timeout_ns != COAX_NEVER) start_timer(&self->timeout, on_timeout, timeout_ns);
    self->has_changes = false;
    uv_run(&self->loop, timeout_ns ? UV_RUN_ONCE : UV_RUN_NOWAIT);
    uv_timer_stop(&self->timeout);
}

static int open_descriptor(struct coax__backend *backend) {
    return coax__duplicate(uv_backend_fd(&libuv_of(backend)->loop));
}

static bool settle(struct coax__backend *backend) { return !libuv_of(backend)->has_changes; }

/* Starting and ending */

static void close_handle(uv_handle_t *handle, void *data) {
    struct libuv *self = data;
    bool is_poller = handle->type == UV_POLL && handle != (uv_handle_t *)&self->doorbell;
    if (!uv_is_closing(handle)) uv_close(handle, is_poller ? free_poller : NULL);
}

static void close_libuv(struct coax__backend *backend) {
    struct libuv *self = libuv_of(backend);
    uv_walk(&self->loop, close_handle, self);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->loop);
    free_pollers(self);
    coax__release(self, sizeof *self);
}

int coax__open_libuv(struct coax__backend **out, struct coax__doorbell *doorbell) {
    struct libuv *self = coax__allocate(sizeof *self, _Alignof(struct libuv));
    *self = (struct libuv){
        .backend = {.receive = receive,
                    .start_send = start_send,
                    .accept = accept_one,
                    .poll = poll_once,
                    .detach = detach,
                    .wait = wait_for_events,
                    .open_descriptor = open_descriptor,
                    .settle = settle,
                    .close = close_libuv},
    };
    int error = uv_loop_init(&self->loop);
    if (error) {
        coax__release(self, sizeof *self);
        return error;
    }
    self->loop.data = self;
    uv_timer_init(&self->loop, &self->timeout);
    error = uv_poll_init(&self->loop, &self->doorbell, doorbell->descriptor);
    if (error) {
        close_libuv(&self->backend);
        return error;
    }
    self->doorbell.data = doorbell;
    uv_poll_start(&self->doorbell, UV_READABLE, on_doorbell);
    *out = &self->backend;
    return 0;
}
