/* Inside a stream. Input and output know nothing of the back end but its interface. */
#ifndef COAX_IO_STREAM_H
#define COAX_IO_STREAM_H

#include "io/driver.h"

enum {
    COAX__FRAME_HEADER_SIZE = 4,
    COAX__DEFAULT_LIMIT = 1024 * 1024,
    COAX__SMALL_WRITE_MAX = 8 * 1024, /* is copied whole, so it cannot be cut in two */
    COAX__KEPT_OUTPUT_MAX = 64 * 1024,
    COAX__KEPT_FOR_DISK_MAX = 512 * 1024, /* so that copying and writing overlap */
};

struct coax__stream_options {
    size_t read_limit, send_limit;
    int64_t close_timeout_ns;
    bool drops_when_full;
    bool is_server_stopping;
};

/* A coax_copy to a stream. It may be waiting for `from`, where a close of that stream must find it.
 */
struct coax__copy {
    struct coax__copy *next;
    coax_stream *from;
};

/* What an idle stream does without. It is borrowed when first needed, and given back whenever it is
 * as new again. So across a call or an await, only s->extra can be trusted to point to it. */
struct coax__stream_extra {
    coax__link in_held; /* next is NULL unless the output is held */
    coax_stream *stream;
    struct coax__buffer *output;
    struct coax__buffer *after_turn; /* what coax_send was given during a writer's turn */
    coax_waitlist next_writers, drained;
    struct coax__transport *transport; /* NULL for a descriptor */
    struct coax__copy *copies;
    struct coax__stream_options options;
    int input_end;    /* 0; -ENODATA once the peer has finished; or an error */
    int output_error; /* for good */
    bool sending;     /* the back end has the first buffer of the output */
    bool turn_taken, midway;
    bool output_ended;
    bool is_moving;      /* below a layer, so no send may start */
    bool writes_through; /* a write returns only when the output is empty */
    bool is_disk;        /* its transport takes any size, and no peer can keep it waiting */
    bool is_blocking;    /* O_NONBLOCK is not ours to set */
    bool stays;          /* something in it is not as new, and never will be */
};

struct coax_stream {
    struct coax__handle handle;
    struct coax__buffer *input;
    struct coax__stream_extra *extra;
};

/* stream.c */

coax_stream *coax__new_stream(int descriptor, enum coax__kind kind);
void coax__free_stream(coax_stream *s);
struct coax__stream_extra *coax__add_extra(coax_stream *s);

/* Has a close, under way or to come, not wait for the peer. */
void coax__hurry_close(coax_stream *s);

static inline struct coax__stream_extra *coax__extra(coax_stream *s) {
    return s->extra ? s->extra : coax__add_extra(s);
}

/* For setting something that lasts. */
static inline struct coax__stream_extra *coax__lasting_extra(coax_stream *s) {
    struct coax__stream_extra *extra = coax__extra(s);
    extra->stays = true;
    return extra;
}

static inline void coax__leave_stream(coax_stream *s) {
    if (coax__remove_user(&s->handle)) coax__free_stream(s);
}

static inline bool coax__has_transport(const coax_stream *s) {
    return s->handle.kind == COAX__TRANSPORT;
}

/* Whether a result is the running task's cancellation, and not a connection that timed out. */
static inline bool coax__is_cancellation(ptrdiff_t result) {
    return (result == -ECANCELED || result == -ETIMEDOUT) && result == coax_cancelled();
}

/* Whether a failed send means that the connection is lost, in both directions. */
static inline bool coax__is_disconnection(int error) {
    return error == -ECONNRESET || error == -ETIMEDOUT || error == -EHOSTUNREACH ||
           error == -ENETUNREACH;
}

/* input.c */

static inline int coax__begin_read(coax_stream *s) {
    coax__check_loop(&s->handle);
    if (s->handle.reading) return -EBUSY;
    s->handle.reading = true;
    s->handle.users++;
    return 0;
}

static inline void coax__end_read(coax_stream *s) {
    s->handle.reading = false;
    coax__leave_stream(s);
}

/* Tries to add to the first buffer of the input, waiting if need be. It may move that buffer.
 * Returns 0 if it is worth looking again, -ENODATA at the end of the stream, or an error. */
co_async int coax__fill(coax_stream *s);

/* Has a read that waits look again. */
void coax__rouse_reader(coax_stream *s);

/* Ends the input, with -ENODATA or an error, unless it has ended. What is buffered can be read. */
void coax__end_input(coax_stream *s, int reason);

/* output.c */

/* The end of the loop's turn. */
void coax__release_held_output(struct coax__io *io);

/* Has the output go out no later than that. */
void coax__hold_output(coax_stream *s);

/* Gives the kernel as much of the output as it takes now. The rest follows in the background. */
void coax__push_output(coax_stream *s);

/* Leaves the output to the back end. */
void coax__start_sending(coax_stream *s);

/* Breaks the write side, and drops what has not been sent. */
void coax__fail_output(coax_stream *s, int error);

/* A writer that may have to wait does so in its turn, and others stay out until it passes it on. */
co_async int coax__take_turn(coax_stream *s);
void coax__pass_turn(coax_stream *s);

/* Moves to the output what coax_send was given during the turn. Returns whether there was any. */
bool coax__admit_sent_messages(coax_stream *s);

/* Waits until the kernel has all the output. Returns its status, or the cancellation. */
co_async int coax__drain(coax_stream *s);

/* Where more output goes. */
static inline struct coax__buffer **coax__output_tail(struct coax__stream_extra *extra) {
    return extra->sending ? &extra->output->next : &extra->output;
}

/* Whether the output may take that much more without its writer waiting. */
static inline bool coax__can_keep(const struct coax__stream_extra *extra, size_t size) {
    size_t kept_max = extra->is_disk ? COAX__KEPT_FOR_DISK_MAX : COAX__KEPT_OUTPUT_MAX;
    return !extra->writes_through && coax__total_size(extra->output) + size <= kept_max;
}

/* What became of the writes so far. */
static inline int coax__output_status(const coax_stream *s) {
    if (s->handle.closed) return -EBADF;
    return s->extra ? s->extra->output_error : 0;
}

/* Why another write cannot begin, or 0. */
static inline int coax__write_refusal(const coax_stream *s) {
    int status = coax__output_status(s);
    return !status && s->extra && s->extra->output_ended ? -EPIPE : status;
}

#endif
