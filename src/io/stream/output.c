/* The bytes that a stream has taken and the kernel has not. Between calls, output that is not empty
 * is either held for the end of the turn or being sent by the back end: it never needs a task. */
#include "io/stream/stream.h"

#include "backend/direct.h"
#include "io/stream/transport.h"

static void stop_holding(struct coax__stream_extra *extra) {
    if (!extra->in_held.next) return;
    coax__list_remove(&extra->in_held);
    extra->in_held.next = NULL;
}

void coax__hold_output(coax_stream *s) {
    struct coax__stream_extra *extra = s->extra;
    if (extra->in_held.next || extra->sending) return;
    coax__list_append(&coax__this_io()->held_streams, &extra->in_held);
    coax__nudge_host(coax__thread_loop);
}

static void give_back_idle_extra(coax_stream *s) {
    struct coax__stream_extra *extra = s->extra;
    if (extra->output || extra->turn_taken || extra->stays) return;
    coax__give_block(extra, sizeof *extra);
    s->extra = NULL;
}

void coax__fail_output(coax_stream *s, int error) {
    struct coax__stream_extra *extra = coax__lasting_extra(s);
    if (!extra->output_error) extra->output_error = error;
    stop_holding(extra);
    coax__drop_buffers(coax__output_tail(extra));
    coax__drop_buffers(&extra->after_turn);
    coax_wake_all(&extra->drained, 0);
}

static void count_sent(coax_stream *s, ptrdiff_t result) {
    struct coax__stream_extra *extra = s->extra;
    if (result < 0 || extra->output_error) {
        coax__fail_output(s, (int)result);
        return;
    }
    extra->output->start += (size_t)result;
    if (!coax__buffer_size(extra->output)) coax__drop_buffer(&extra->output);
}

void coax__start_sending(coax_stream *s) {
    struct coax__io *io = coax__this_io();
    struct coax__stream_extra *extra = s->extra;
    stop_holding(extra);
    extra->sending = true;
    io->sends_in_flight++;
    coax__nudge_host(coax__thread_loop);
    if (extra->transport) {
        coax__start_transport_write(s);
        return;
    }
    int error = io->backend->start_send(io->backend, &s->handle, coax__view_of(extra->output));
    if (error) coax__on_sent(&s->handle, error);
}

void coax__push_output(coax_stream *s) {
    struct coax__stream_extra *extra = s->extra;
    if (extra->sending || extra->is_moving) return;
    stop_holding(extra);
    while (extra->output) {
        coax_view bytes = coax__view_of(extra->output);
        ptrdiff_t result =
            extra->transport ? -EAGAIN : coax__send_now(&s->handle, bytes.data, bytes.size);
        if (result == -EAGAIN) {
            coax__start_sending(s);
            return;
        }
        count_sent(s, result);
    }
    if (coax_has_waiters(&extra->drained)) coax_wake_all(&extra->drained, 0);
    give_back_idle_extra(s);
}

void coax__on_sent(struct coax__handle *stream, ptrdiff_t result) {
    coax_stream *s = (coax_stream *)stream;
    s->extra->sending = false;
    coax__this_io()->sends_in_flight--;
    count_sent(s, result);
    if (coax__this_io()->is_ending && !s->extra->midway) coax__admit_sent_messages(s);
    coax__push_output(s);
}

void coax__release_held_output(struct coax__io *io) {
    /* A layer's output may join the list, as that of the stream below. */
    while (coax__has_entries(&io->held_streams)) {
        coax_stream *s = ((struct coax__stream_extra *)io->held_streams.next)->stream;
        if (io->backend->batches_sends && coax__is_socket(&s->handle)) coax__start_sending(s);
        else coax__push_output(s);
    }
}

co_async int coax__drain(coax_stream *s) {
    struct coax__stream_extra *extra = s->extra; /* the caller's turn or close keeps it */
    coax__push_output(s);
    int error = 0;
    while (!error && extra->output && !extra->output_error)
        error = co_await coax_wait(&extra->drained, NULL);
    return error && !s->handle.closed ? error : coax__output_status(s);
}

co_async int coax__take_turn(coax_stream *s) {
    struct coax__stream_extra *extra = coax__extra(s);
    if (!extra->turn_taken) {
        extra->turn_taken = true;
        return 0;
    }
    /* After a close, a turn that was handed over has nobody left to go to. */
    return coax__unless_closed(&s->handle, co_await coax_wait(&extra->next_writers, NULL));
}

bool coax__admit_sent_messages(coax_stream *s) {
    struct coax__stream_extra *extra = s->extra;
    if (!extra->after_turn) return false;
    coax__append(coax__output_tail(extra), coax__view_of(extra->after_turn));
    coax__drop_buffer(&extra->after_turn);
    coax__hold_output(s);
    return true;
}

void coax__pass_turn(coax_stream *s) {
    coax__admit_sent_messages(s);
    s->extra->turn_taken = coax_wake_one(&s->extra->next_writers, 0);
    give_back_idle_extra(s);
}
