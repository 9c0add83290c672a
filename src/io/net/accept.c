/* Accepting connections, and riding out the faults that pass. */
#include "io/net/listener.h"
#include "io/stream/stream.h"

#include <string.h>

#define FIRST_PAUSE_NS COAX_MILLISECOND
#define PAUSE_MAX_NS (64 * COAX_MILLISECOND)
#define QUIET_NS (60 * COAX_SECOND)

bool coax__on_accepted(struct coax__handle *handle, int result) {
    coax_listener *listener = (coax_listener *)handle;
    if (result < 0) listener->error = result;
    else coax__append(&listener->accepted, (coax_view){(const char *)&result, sizeof result});
    coax_wake_all(&handle->waiters, 0);
    /* Connections that nobody is asking for belong in the kernel's backlog. */
    return listener->acceptors;
}

int coax__take_accepted(coax_listener *listener) {
    int descriptor;
    memcpy(&descriptor, listener->accepted->bytes + listener->accepted->start, sizeof descriptor);
    listener->accepted->start += sizeof descriptor;
    if (!coax__buffer_size(listener->accepted)) coax__drop_buffer(&listener->accepted);
    return descriptor;
}

static int try_accept(coax_listener *listener) {
    if (listener->handle.closed) return -EBADF;
    if (listener->accepted) return coax__take_accepted(listener);
    int error = listener->error;
    listener->error = 0;
    struct coax__backend *backend = coax__this_backend();
    return error ? error : backend->accept(backend, &listener->handle, !listener->is_rationed);
}

/* Every other error is about one connection, or about a shortage. */
static bool is_lasting(int error) {
    return error == -EBADF || error == -EINVAL || error == -ENOTSOCK;
}

static void report_shortage(coax_listener *listener, int error) {
    if (error != -EMFILE && error != -ENFILE && error != -ENOBUFS && error != -ENOMEM) return;
    int64_t now = coax_now();
    if (now < listener->quiet_until) return;
    listener->quiet_until = now + QUIET_NS;
    coax__log("coax: cannot accept connections for now: %s", coax_strerror(error));
}

/* A sleep that closing the listener ends. */
static co_async int pause_accepting(coax_listener *listener, int64_t ns) {
    co_timeout (ns) { co_await coax_wait(&listener->handle.waiters, NULL); }
    return coax_cancelled();
}

static co_async int next_descriptor(coax_listener *listener) {
    int64_t pause_ns = 0;
    for (;;) {
        int result = try_accept(listener);
        if (result >= 0 || is_lasting(result)) return result;
        if (result == -EAGAIN) {
            co_try co_await coax_wait(&listener->handle.waiters, NULL);
            continue;
        }
        report_shortage(listener, result);
        if (pause_ns) co_try co_await pause_accepting(listener, pause_ns);
        if (pause_ns < PAUSE_MAX_NS) pause_ns = pause_ns ? 2 * pause_ns : FIRST_PAUSE_NS;
    }
}

static void end_accept(coax_listener *listener) {
    listener->acceptors--;
    coax__leave_listener(listener);
}

co_async int coax__accept_descriptor(coax_listener *listener) {
    coax__add_user(&listener->handle);
    listener->acceptors++;
    co_defer end_accept(listener);
    co_try co_await coax__checkpoint(&listener->handle);
    return coax__unless_closed(&listener->handle, co_await next_descriptor(listener));
}

co_async int coax_accept(coax_listener *listener, coax_stream **out) {
    *out = NULL;
    enum coax__kind kind = listener->stream_kind; /* the listener may be freed during the wait */
    *out = coax__new_stream(co_try co_await coax__accept_descriptor(listener), kind);
    return 0;
}
