/* Writes that may have to wait. Their bytes go from the source straight to the kernel. When that is
 * full, one piece is left to the back end, whose completion says that there is room again. */
#include "io/stream/write.h"

#include "backend/direct.h"
#include "io/stream/transport.h"

/* Bounds the time for which a loan keeps a writer from its cancellation. */
enum { LOAN_SIZE_MAX = 4 * 1024 * 1024 };

static int send_or_copy_piece(coax_stream *s, struct coax__source *source) {
    bool is_direct = !coax__has_transport(s);
    int error = is_direct ? source->send(source, &s->handle) : -EAGAIN;
    if (coax__is_disconnection(error) || error == -EPIPE) coax__fail_output(s, error);
    /* A small rest is taken at once, which is also what keeps a small write whole. */
    if (error == -EAGAIN || (!error && source->left && source->left <= COAX__SMALL_WRITE_MAX)) {
        size_t size_max = is_direct ? COAX__SMALL_WRITE_MAX : COAX__KEPT_OUTPUT_MAX;
        error = source->copy(source, &s->extra->output, size_max);
        coax__push_output(s);
    }
    return error;
}

/* Less is copied, so that the writer can go on meanwhile. */
static coax_view take_loan(const coax_stream *s, struct coax__source *source) {
    if (!s->extra->is_disk || !source->lend) return (coax_view){NULL, 0};
    return source->lend(source, COAX__KEPT_OUTPUT_MAX + 1, LOAN_SIZE_MAX);
}

static co_async int write_pieces(coax_stream *s, struct coax__source *source) {
    uint64_t size = source->left;
    while (source->left) {
        if (source->prepare) {
            co_try coax__unless_closed(&s->handle, co_await source->prepare(source));
            co_try coax__output_status(s);
        }
        uint64_t left = source->left;
        coax_view loan = take_loan(s, source);
        int error = loan.size ? 0 : send_or_copy_piece(s, source);
        coax__charge_for((size_t)(left - source->left));
        s->extra->midway = source->left && source->left < size;
        if (loan.size) error = co_await coax__lend_to_transport(s, loan);
        if (error) return error;
        if (!source->left) break;
        co_try co_await coax__drain(s);
        co_try co_await coax__checkpoint(&s->handle);
        co_try coax__output_status(s);
    }
    return coax__output_status(s);
}

static bool can_gather(const coax_stream *s, const struct coax__source *source) {
    return s->extra->is_disk && source->lend && source->left <= COAX__KEPT_OUTPUT_MAX &&
           coax__can_keep(s->extra, source->left);
}

co_async int coax__write_from(coax_stream *s, struct coax__source *source) {
    co_try co_await coax__take_turn(s);
    co_defer coax__pass_turn(s);
    co_try coax__write_refusal(s);
    if (can_gather(s, source)) {
        source->copy(source, coax__output_tail(s->extra), source->left);
        coax__push_output(s);
        return coax__output_status(s);
    }
    co_try co_await coax__drain(s);
    int error = co_await write_pieces(s, source);
    if (s->extra->midway) coax__fail_output(s, -EPIPE);
    s->extra->midway = false;
    if (error || !s->extra->writes_through) return error;
    co_shield { return co_await coax__drain(s); }
}

struct parts_source {
    struct coax__source source;
    coax_view first; /* what is left of it */
    const coax_view *rest;
    size_t rest_count;
    char header[COAX__FRAME_HEADER_SIZE];
};

/* Leaves a first part that is not empty, unless nothing is left. */
static void skip(struct parts_source *self, size_t size) {
    self->source.left -= size;
    while (size >= self->first.size && self->rest_count) {
        size -= self->first.size;
        self->first = *self->rest++;
        self->rest_count--;
    }
    if (size) self->first = (coax_view){self->first.data + size, self->first.size - size};
}

static int send_parts(struct coax__source *source, const struct coax__handle *stream) {
    struct parts_source *self = (struct parts_source *)source;
    coax_view parts[COAX__PARTS_MAX];
    size_t count = 0;
    parts[count++] = self->first;
    for (; count < COAX__PARTS_MAX && count <= self->rest_count; count++)
        parts[count] = self->rest[count - 1];
    ptrdiff_t size = count == 1 ? coax__send_now(stream, parts->data, parts->size)
                                : coax__send_parts_now(stream, parts, count);
    if (size < 0) return (int)size;
    skip(self, (size_t)size);
    return 0;
}

static int copy_parts(struct coax__source *source, struct coax__buffer **to, size_t size_max) {
    struct parts_source *self = (struct parts_source *)source;
    while (size_max && source->left) {
        size_t size = self->first.size < size_max ? self->first.size : size_max;
        coax__append(to, (coax_view){self->first.data, size});
        skip(self, size);
        size_max -= size;
    }
    return 0;
}

static coax_view lend_part(struct coax__source *source, size_t size_min, size_t size_max) {
    struct parts_source *self = (struct parts_source *)source;
    coax_view bytes = {self->first.data, self->first.size < size_max ? self->first.size : size_max};
    if (bytes.size < size_min) bytes.size = 0;
    skip(self, bytes.size);
    return bytes;
}

co_async int coax__write_long(coax_stream *s, const coax_view *parts, size_t count,
                              size_t header_size) {
    size_t size = coax__size_of_parts(parts, count);
    if (header_size && size != (uint32_t)size) return -EMSGSIZE;
    struct parts_source self = {
        .source = {.send = send_parts,
                   .copy = copy_parts,
                   .lend = lend_part,
                   .left = header_size + size},
        .rest = parts,
        .rest_count = count,
    };
    coax__put_frame_header(self.header, size);
    self.first = (coax_view){self.header, header_size};
    skip(&self, 0);
    return co_await coax__write_from(s, &self.source);
}
