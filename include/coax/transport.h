/* Making a coax_stream of your own functions: a transport, or a layer over another stream. All of
 * coax/stream.h and coax/view.h then works on it, with the transport in the kernel's place.
 * Threads: the functions are called on the stream's own. */
#ifndef COAX_TRANSPORT_H
#define COAX_TRANSPORT_H

#include <coax/stream.h>

/* At most one of read and await_input runs at a time, beside at most one of write, flush and
 * shutdown. close runs once, after all the others have returned. When the stream is closed they are
 * cancelled, write only after COAX_CLOSE_TIMEOUT. An error that is not a cancellation ends that
 * direction for good. Any of them may be NULL: without read or write, that call gives -EBADF. */
typedef struct coax_transport {
    /* As coax_read, and so it must lose nothing when it is cancelled. It runs in the reader's task.
     * With await_input, it can give -EAGAIN in place of waiting. */
    co_async ptrdiff_t (*read)(void *state, void *buf, size_t capacity);

    /* Waits until a read is worth trying, so that an idle stream need hold no buffer. */
    co_async int (*await_input)(void *state);

    /* Writes all the bytes, 64 KiB at most of the stream's own copy, and gives 0 or an error. It
     * begins inside the writer's call. If it has to wait, it goes on in the background, where no
     * writer's cancellation reaches it, and what is written meanwhile gathers for the next call. */
    co_async int (*write)(void *state, const void *buf, size_t size);

    /* The last steps of coax_flush and of coax_shutdown, in the caller's task. */
    co_async int (*flush)(void *state);
    co_async int (*shutdown)(void *state);

    /* Finishes and frees the state. `error` is 0 if write has had all the output, and otherwise the
     * reason why not. It is cancelled when what is left of COAX_CLOSE_TIMEOUT has passed. */
    co_async int (*close)(void *state, int error);
} coax_transport;

/* Makes a stream. `descriptor`, or -1, is only for coax_descriptor, addresses and socket options.
 * Returns:   0, or why the loop's I/O cannot start, with *out set to NULL.
 * Ownership: the transport must outlive the stream. On failure its close is not called. */
int coax_transport_open(coax_stream **out, const coax_transport *transport, void *state,
                        int descriptor);

/* Puts a layer into a stream, so that whoever holds `s` goes through the layer from now on. What
 * was the stream, with its unread input and unsent output, becomes *below. Options stay with `s`.
 * Returns:   0; -EBUSY, without effect, while a task is in a read or a waiting write of the stream.
 * Ownership: *below is the layer's, to be closed by its close. */
int coax_add_layer(coax_stream *s, coax_stream **below, const coax_transport *layer, void *state);

/* Returns: the state of the stream's topmost layer or transport of this sort, or NULL. */
void *coax_transport_state(const coax_stream *s, const coax_transport *transport);

#endif
