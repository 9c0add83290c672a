/* What the I/O layer needs of a system's event mechanism.
 *
 * A back end never holds a task's memory, but for a file's read. What it receives in the background
 * it hands up to be copied, and what it sends in the background is the stream's own buffer. So
 * cancelling a task is only leaving a wait list, whether the system reports readiness or
 * completions.
 *
 * The operations never block. -EAGAIN from one means that the back end has taken note, and will
 * wake handle->waiters or make one of the calls at the end of this file. It does either only from
 * inside wait or detach. */
#ifndef COAX_BACKEND_H
#define COAX_BACKEND_H

#include <coax.h>

#include <errno.h>
#include <stdbool.h>

enum coax__kind {
    COAX__TCP,
    COAX__UNIX,
    COAX__PIPE,
    COAX__TERMINAL,
    COAX__DEVICE,
    COAX__FILE,      /* a regular one or a disk: its stream has a transport */
    COAX__TRANSPORT, /* no back end sees it */
    COAX__LISTENER,
    COAX__WATCH,
};

/* How a stream, a listener or a watch begins. Every idle connection pays for each byte. */
struct coax__handle {
    coax_waitlist waiters; /* for input, for connections or for readiness */
    int descriptor;
    uint32_t users; /* the owner, until it closes, and the calls in progress */
    uint16_t loop_id;
    uint16_t state; /* the back end's; starts as 0 */
    uint8_t kind;
    bool closed;
    bool reading; /* a task is in a read of this stream */
    /* A watch's owner has read all there was, so it needs to hear only of new input. A back end
     * that makes use of that keeps watching, and clears this at each event. */
    bool is_drained;
};

static inline bool coax__is_socket(const struct coax__handle *handle) {
    return handle->kind == COAX__TCP || handle->kind == COAX__UNIX;
}

/* A read of a file, which cannot be called off. It and its buffer stay until `done` is called, with
 * the number of bytes or an error. An offset of -1 is the descriptor's own position. */
struct coax__file_read {
    void (*done)(struct coax__file_read *self, ptrdiff_t result);
    void *buffer;
    unsigned size;
    int descriptor;
    int64_t offset;
};

struct coax__backend {
    const char *name;

    /* Whether many start_sends cost less than as many direct sends to sockets. */
    bool batches_sends;

    /* Returns the number of bytes, 0 at the end of the stream, or an error. */
    ptrdiff_t (*receive)(struct coax__backend *self, struct coax__handle *stream, void *buffer,
                         size_t capacity);

    /* Returns 0, and calls coax__on_sent once, until when the bytes must stay; or an error. */
    int (*start_send)(struct coax__backend *self, struct coax__handle *stream, coax_view bytes);

    /* Returns a non-blocking descriptor or an error. Only if it may run ahead does it take more
     * connections from the kernel than it is asked for. */
    int (*accept)(struct coax__backend *self, struct coax__handle *listener, bool may_run_ahead);

    /* Returns -EAGAIN, and later wakes the waiters with those of the events that are ready; or
     * returns them now; or an error. */
    int (*poll)(struct coax__backend *self, struct coax__handle *watch, int events);

    /* NULL if the system cannot wait for a disk without a thread. */
    void (*start_file_read)(struct coax__backend *self, struct coax__file_read *read);

    /* Ends what is in flight. On return the system has let go of the handle and of its bytes, and
     * the descriptor may be closed. */
    void (*detach)(struct coax__backend *self, struct coax__handle *handle);

    /* Gives what is in flight to a new handle of the same descriptor. NULL if detach will do. */
    void (*move)(struct coax__backend *self, struct coax__handle *from, struct coax__handle *to);

    /* Submits what is queued, and delivers events. If there is none, sleeps for at most timeout_ns,
     * which may be 0 or COAX_NEVER, or until the doorbell rings. */
    void (*wait)(struct coax__backend *self, int64_t timeout_ns);

    /* For a loop that another one drives; both are NULL if the system has no such thing. The first
     * returns an error, or a new descriptor that is readable when wait has something to deliver.
     * The second comes in place of a sleep. It submits what is queued and
     * delivers nothing, and returns false if wait must be called whatever the descriptor says. */
    int (*open_descriptor)(struct coax__backend *self);
    bool (*settle)(struct coax__backend *self);

    void (*close)(struct coax__backend *self);
};

struct coax__doorbell;

typedef int coax__backend_opener(struct coax__backend **out, struct coax__doorbell *doorbell);

/* Opens the one that COAX_BACKEND names, or else the first of those below that works. */
coax__backend_opener coax__open_backend;
coax__backend_opener coax__open_uring;
coax__backend_opener coax__open_epoll;
coax__backend_opener coax__open_libuv; /* in coax-libuv */

bool coax__is_under_valgrind(void);

/* What the I/O layer does for a back end. */

/* Takes bytes, the end of the stream (0) or an error. Returns whether more is welcome. */
bool coax__on_received(struct coax__handle *stream, const void *bytes, ptrdiff_t result);

/* Takes the number of bytes sent, or an error. 0 means that a direct send is worth trying. */
void coax__on_sent(struct coax__handle *stream, ptrdiff_t result);

/* Takes a descriptor or an error. Returns whether more is welcome. */
bool coax__on_accepted(struct coax__handle *listener, int result);

#endif
