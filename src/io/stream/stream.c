/* A stream's life: making it, ending its write side, and closing it. */
#include "io/stream/stream.h"

#include "io/stream/transport.h"
#include "io/system.h"

enum { DISCARDED_READS_MAX = 4 };

coax_stream *coax__new_stream(int descriptor, enum coax__kind kind) {
    coax_stream *s = coax__take_block(sizeof *s);
    *s = (coax_stream){.handle = coax__new_handle(descriptor, kind)};
    return s;
}

void coax__free_stream(coax_stream *s) {
    coax__drop_buffers(&s->input);
    if (s->extra) coax__give_block(s->extra, sizeof *s->extra);
    coax__give_block(s, sizeof *s);
}

struct coax__stream_extra *coax__add_extra(coax_stream *s) {
    static const struct coax__stream_extra as_new = {
        .options.read_limit = COAX__DEFAULT_LIMIT,
        .options.send_limit = COAX__DEFAULT_LIMIT,
        .options.close_timeout_ns = COAX__CLOSE_TIMEOUT_NS,
    };
    s->extra = coax__take_block(sizeof *s->extra);
    *s->extra = as_new;
    s->extra->stream = s;
    return s->extra;
}

int coax_descriptor(const coax_stream *s) { return s->handle.descriptor; }

static int end_write_side(coax_stream *s) {
    coax__lasting_extra(s)->output_ended = true;
    int descriptor = s->handle.descriptor;
    if (coax__is_socket(&s->handle)) return coax__int_or_errno(shutdown(descriptor, SHUT_WR));
    if (s->handle.kind != COAX__PIPE) return 0;
    /* A pipe's reader learns of the end in no other way. */
    if (co_try coax__is_write_only(descriptor)) coax__close_descriptor(&s->handle);
    return 0;
}

static co_async int end_transport_output(coax_stream *s) {
    /* Nothing may be sent meanwhile, since it would come after the end. */
    s->extra->output_ended = true;
    int error = co_await coax__flush_transport(s, true);
    if (error) s->extra->output_ended = false;
    return error;
}

static co_async int flush(coax_stream *s, bool ends_write_side) {
    coax__add_user(&s->handle);
    co_defer coax__leave_stream(s);
    co_try co_await coax__checkpoint(&s->handle);
    co_try co_await coax__take_turn(s);
    co_defer coax__pass_turn(s);
    do { co_try co_await coax__drain(s); } while (ends_write_side && coax__admit_sent_messages(s));
    if (s->extra->output_ended) return 0;
    if (!coax__has_transport(s)) return ends_write_side ? end_write_side(s) : 0;
    if (ends_write_side) return co_await end_transport_output(s);
    return co_await coax__flush_transport(s, false);
}

co_async int coax_flush(coax_stream *s) { return co_await flush(s, false); }

co_async int coax_shutdown(coax_stream *s) { return co_await flush(s, true); }

static void turn_writers_away(coax_stream *s) {
    if (s->extra->midway) coax__fail_output(s, -EPIPE);
    coax_wake_all(&s->extra->next_writers, -EBADF);
    coax_wake_all(&s->extra->drained, -EBADF);
    for (struct coax__copy *copy = s->extra->copies; copy; copy = copy->next)
        coax__rouse_reader(copy->from);
    coax__admit_sent_messages(s);
}

static co_async void drain_in_time(coax_stream *s) {
    co_shield {
        co_timeout (s->extra->options.close_timeout_ns) { co_await coax__drain(s); }
    }
    if (s->extra->output) coax__fail_output(s, -ETIMEDOUT);
}

void coax__hurry_close(coax_stream *s) {
    coax__lasting_extra(s)->options.close_timeout_ns = 0;
    if (coax__has_transport(s)) coax__hurry_transport_close(s);
    else if (s->handle.closed) coax_wake_all(&s->extra->drained, -ETIMEDOUT);
}

/* Closing a socket with input unread resets it, which destroys the output that has not left. */
static void discard_kernel_input(coax_stream *s) {
    char *scratch = coax__scratch_buffer()->bytes;
    for (int i = 0; i < DISCARDED_READS_MAX; i++)
        if (coax__receive_now(&s->handle, scratch, COAX__SCRATCH_SIZE) < COAX__SCRATCH_SIZE) break;
}

static void prepare_socket_for_close(coax_stream *s) {
    static const struct linger reset = {.l_onoff = 1};
    /* The peer must not take part of the output for the whole. */
    if (s->extra && s->extra->output_error)
        setsockopt(s->handle.descriptor, SOL_SOCKET, SO_LINGER, (const void *)&reset, sizeof reset);
    else if (!s->extra || !s->extra->input_end) discard_kernel_input(s);
}

co_async int coax_close(coax_stream *s) {
    if (!s) return 0;
    if (s->handle.closed) return -EBADF;
    coax__begin_closing(&s->handle);
    /* A call in progress may still hold a view, so the buffer stays until that has ended. */
    if (s->input) {
        s->input->start = s->input->end;
        coax__drop_buffers(&s->input->next);
    }
    if (s->extra) {
        s->extra->stays = true;
        turn_writers_away(s);
        coax__push_output(s);
        if (coax__has_transport(s)) co_await coax__close_transport(s);
        else if (s->extra->output) co_await drain_in_time(s);
    }
    if (coax__is_socket(&s->handle)) prepare_socket_for_close(s);
    coax__close_descriptor(&s->handle);
    int result = s->extra ? s->extra->output_error : 0;
    coax__leave_stream(s);
    return result;
}
