/* coax_send. The queue is the stream's own output, so it needs no task to empty it. */
#include "io/stream/stream.h"

size_t coax_unsent(const coax_stream *s) {
    if (!s->extra) return 0;
    return coax__total_size(s->extra->output) + coax__buffer_size(s->extra->after_turn);
}

static void disconnect(coax_stream *s) {
    coax__fail_output(s, -ENOBUFS);
    coax__end_input(s, -ENOBUFS);
}

int coax_send(coax_stream *s, const void *message, size_t size) {
    coax__check_loop(&s->handle);
    size_t limit = s->extra ? s->extra->options.send_limit : COAX__DEFAULT_LIMIT;
    if (size > limit) return -EMSGSIZE;
    /* Bytes that are only being held say nothing about the peer. */
    if (coax_unsent(s) > limit - size || coax_unsent(s) >= COAX__KEPT_OUTPUT_MAX)
        coax__push_output(s);
    co_try coax__write_refusal(s);
    if (!size) return 0;
    if (coax_unsent(s) > limit - size) {
        if (!s->extra->options.drops_when_full) disconnect(s);
        return -ENOBUFS;
    }
    struct coax__stream_extra *extra = coax__extra(s);
    coax_view bytes = {message, size};
    if (extra->turn_taken) {
        coax__append(&extra->after_turn, bytes);
    } else {
        coax__append(coax__output_tail(extra), bytes);
        coax__hold_output(s);
    }
    return 0;
}
