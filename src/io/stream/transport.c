/* Streams over a coax_transport. Each call of the transport runs in a scope of its own, so that a
 * close can cancel it, and then wait until the transport's state is no longer in use. */
#include "io/stream/transport.h"

enum call { READING, WRITING, FLUSHING, CLOSING, CALL_COUNT };

enum { PIECE_SIZE = 64 * 1024 };

/* A writer's own bytes, for which an empty buffer stands in the output. */
struct loan {
    coax_view bytes; /* empty once they are back */
    coax_waitlist lender;
};

struct coax__transport {
    const coax_transport *functions;
    void *state;
    coax_stream *stream; /* changes when a layer is added */
    coax_stream *below;  /* of a layer */
    coax_scope *calls[CALL_COUNT];
    struct loan *loan;
    coax_waitlist closer;
};

static void attach(coax_stream *s, const coax_transport *functions, void *state,
                   coax_stream *below) {
    struct coax__transport *self = coax__take_block(sizeof *self);
    *self = (struct coax__transport){
        .functions = functions, .state = state, .stream = s, .below = below};
    coax__lasting_extra(s)->transport = self;
    s->handle.kind = COAX__TRANSPORT;
}

int coax_transport_open(coax_stream **out, const coax_transport *transport, void *state,
                        int descriptor) {
    *out = NULL;
    co_try coax__start_io();
    *out = coax__new_stream(descriptor, COAX__TRANSPORT);
    attach(*out, transport, state, NULL);
    return 0;
}

/* The back end knows a stream by its address, so it has to follow or to let go. */
static void move_handle(coax_stream *from, coax_stream *to) {
    struct coax__backend *backend = coax__this_backend();
    from->extra->is_moving = true;
    if (backend->move) backend->move(backend, &from->handle, &to->handle);
    else coax__detach(&from->handle);
    from->extra->is_moving = false;
}

static coax_stream *move_to_new_stream(coax_stream *s) {
    struct coax__stream_extra *extra = coax__extra(s);
    coax_stream *moved = coax__new_stream(s->handle.descriptor, s->handle.kind);
    if (!extra->transport) move_handle(s, moved);
    moved->input = s->input;
    moved->extra = extra;
    s->input = NULL;
    extra->stream = moved;
    if (extra->transport) extra->transport->stream = moved;

    struct coax__stream_options defaults = coax__add_extra(s)->options;
    s->extra->options = extra->options;
    s->extra->copies = extra->copies;
    extra->copies = NULL;
    extra->options = defaults;
    extra->options.send_limit += coax_unsent(moved); /* the layer's bytes go behind those */
    coax__push_output(moved);
    return moved;
}

int coax_add_layer(coax_stream *s, coax_stream **below, const coax_transport *layer, void *state) {
    coax__check_loop(&s->handle);
    if (s->handle.reading || (s->extra && s->extra->turn_taken)) return -EBUSY;
    *below = move_to_new_stream(s);
    attach(s, layer, state, *below);
    return 0;
}

void *coax_transport_state(const coax_stream *s, const coax_transport *transport) {
    for (; s && coax__has_transport(s); s = s->extra->transport->below)
        if (s->extra->transport->functions == transport) return s->extra->transport->state;
    return NULL;
}

static void end_call(struct coax__transport *self, enum call call) {
    self->calls[call] = NULL;
    if (coax_has_waiters(&self->closer)) coax_wake_all(&self->closer, 0);
}

static void cancel_call(const struct coax__transport *self, enum call call) {
    if (self && self->calls[call]) coax_cancel(self->calls[call]);
}

static co_async void await_end_of(struct coax__transport *self, enum call call) {
    co_shield {
        while (self->calls[call]) co_await coax_wait(&self->closer, NULL);
    }
}

/* Reading */

static co_async ptrdiff_t read_into_input(struct coax__transport *self) {
    coax_stream *s = self->stream;
    struct coax__buffer *piece = coax__new_buffer(PIECE_SIZE);
    ptrdiff_t size = co_await self->functions->read(self->state, piece->bytes, PIECE_SIZE);
    if (size > 0 && !s->handle.closed) piece->end = (size_t)size;
    if (!s->input && piece->end >= PIECE_SIZE / 4) {
        s->input = piece;
        return size;
    }
    coax__append(&s->input, coax__view_of(piece));
    coax__drop_buffer(&piece);
    return size;
}

co_async ptrdiff_t coax__read_transport(coax_stream *s, void *buffer, size_t capacity) {
    struct coax__transport *self = s->extra->transport;
    const coax_transport *functions = self->functions;
    if (!functions->read) return -EBADF;
    ptrdiff_t result = 0;
    bool was_cancelled;
    co_scope {
        self->calls[READING] = co_this_scope;
        if (functions->await_input) result = co_await functions->await_input(self->state);
        if (result >= 0 && buffer) result = co_await functions->read(self->state, buffer, capacity);
        else if (result >= 0) result = co_await read_into_input(self);
        was_cancelled = coax__is_cancellation(result);
    }
    end_call(self, READING);
    if (s->handle.closed) return -EBADF;
    if (was_cancelled) return coax_cancelled();
    if (result == -EAGAIN && functions->await_input) return co_await coax__checkpoint(&s->handle);
    if (result <= 0) {
        coax__end_input(s, result ? (int)result : -ENODATA);
        return 0;
    }
    coax__charge_for((size_t)result);
    return result;
}

void coax__interrupt_transport_read(coax_stream *s) { cancel_call(s->extra->transport, READING); }

/* Writing */

/* Goes by pieces, so that the send queue does not count what has left it. Returns the size of the
 * last, which is still to be taken off, or an error. */
static co_async ptrdiff_t write_pieces(struct coax__transport *self, struct coax__buffer *output) {
    if (!self->functions->write) return -EBADF;
    size_t piece_size = self->stream->extra->is_disk ? COAX__KEPT_FOR_DISK_MAX : PIECE_SIZE;
    for (;; output->start += piece_size) {
        coax_view rest = coax__view_of(output);
        size_t size = rest.size < piece_size ? rest.size : piece_size;
        co_try co_await self->functions->write(self->state, rest.data, size);
        if (size == rest.size) return (ptrdiff_t)size;
        co_try coax_cancelled();
    }
}

static co_async int write_loan(struct coax__transport *self) {
    struct loan *loan = self->loan;
    int error = co_await self->functions->write(self->state, loan->bytes.data, loan->bytes.size);
    self->loan = NULL;
    loan->bytes.size = 0;
    coax_wake_all(&loan->lender, 0);
    return error;
}

static co_async void write_output(struct coax__transport *self) {
    ptrdiff_t result;
    co_scope {
        self->calls[WRITING] = co_this_scope;
        if (self->loan) result = co_await write_loan(self);
        else result = co_await write_pieces(self, self->stream->extra->output);
    }
    end_call(self, WRITING);
    coax__on_sent(&self->stream->handle, result);
}

void coax__start_transport_write(coax_stream *s) {
    struct coax__transport *self = s->extra->transport;
    coax__start_in_background(&coax__this_io()->background, co_task(write_output(self)));
}

co_async int coax__lend_to_transport(coax_stream *s, coax_view bytes) {
    struct loan loan = {.bytes = bytes};
    s->extra->transport->loan = &loan;
    s->extra->output = coax__new_buffer(0);
    coax__start_sending(s);
    if (loan.bytes.size)
        co_shield { co_await coax_wait(&loan.lender, NULL); }
    return coax__output_status(s);
}

co_async int coax__flush_transport(coax_stream *s, bool ends_write_side) {
    struct coax__transport *self = s->extra->transport;
    co_async int (*step)(void *) =
        ends_write_side ? self->functions->shutdown : self->functions->flush;
    if (!step) return 0;
    int error;
    co_scope {
        self->calls[FLUSHING] = co_this_scope;
        error = co_await step(self->state);
        if (error < 0 && !coax__is_cancellation(error)) coax__fail_output(s, error);
    }
    end_call(self, FLUSHING);
    return coax__unless_closed(&s->handle, error);
}

/* Closing */

/* The errors with which a stream itself drops output. The stream below knows nothing of that, and
 * would end as if it had had everything. */
static bool is_output_dropped(int error) {
    return error == -ETIMEDOUT || error == -EPIPE || error == -ENOBUFS;
}

static co_async void drain_and_close(coax_stream *s) {
    struct coax__transport *self = s->extra->transport;
    co_await await_end_of(self, FLUSHING);
    co_await coax__drain(s);
    if (s->extra->output) coax__fail_output(s, -ETIMEDOUT);
    cancel_call(self, WRITING);
    co_await await_end_of(self, WRITING);
    co_await await_end_of(self, READING);
    if (self->below && is_output_dropped(s->extra->output_error))
        coax__fail_output(self->below, s->extra->output_error);
    if (!self->functions->close) return;
    int error = co_await self->functions->close(self->state, s->extra->output_error);
    if (error < 0) coax__fail_output(s, error);
}

co_async void coax__close_transport(coax_stream *s) {
    struct coax__transport *self = s->extra->transport;
    cancel_call(self, READING);
    cancel_call(self, FLUSHING);
    co_shield {
        co_timeout (s->extra->options.close_timeout_ns) {
            self->calls[CLOSING] = co_this_scope;
            co_await drain_and_close(s);
        }
    }
    coax__give_block(self, sizeof *self);
    s->extra->transport = NULL;
    s->handle.descriptor = -1;
}

void coax__hurry_transport_close(coax_stream *s) {
    struct coax__transport *self = s->extra->transport;
    if (self && self->calls[CLOSING]) coax_set_deadline(self->calls[CLOSING], 0);
}
