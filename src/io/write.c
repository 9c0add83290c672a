/* Writes. A small one is copied to the stream's output, whole. Any other goes from the caller's
 * memory straight to the kernel; when that is full, one piece is left to the back end, and its
 * completion says that there is room again. */
#include "io/stream.h"

#include "backend/direct.h"

#include <string.h>

/* Room for the replies that follow a held one. */
enum { FIRST_HELD_CAPACITY = 2000 };

/* Long writes */

static co_async int write_pieces(coax_stream *s, struct coax__source *source) {
    uint64_t size = source->left;
    while (source->left) {
        int error = source->send(source, &s->handle);
        if (coax__is_disconnection(error)) coax__fail_output(s, error);
        if (error == -EAGAIN) {
            error = source->copy(source, &s->extra->output, COAX__SMALL_WRITE_MAX);
            coax__push_output(s);
        }
        s->extra->midway = source->left && source->left < size;
        if (error) return error;
        if (!source->left) break;
        co_try co_await coax__drain(s);
        co_try co_await coax__checkpoint(&s->handle);
        co_try coax__output_status(s);
    }
    return coax__output_status(s);
}

co_async int coax__write_from(coax_stream *s, struct coax__source *source) {
    co_try co_await coax__take_turn(s);
    co_defer coax__pass_turn(s);
    co_try coax__write_refusal(s);
    co_try co_await coax__drain(s);
    int error = co_await write_pieces(s, source);
    if (s->extra->midway) coax__fail_output(s, -EPIPE);
    s->extra->midway = false;
    return error;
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
    ptrdiff_t size = coax__send_now(stream, parts, count);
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

static void put_header(char *to, size_t size) {
    unsigned char header[] = {size >> 24 & 0xff, size >> 16 & 0xff, size >> 8 & 0xff, size & 0xff};
    memcpy(to, header, sizeof header);
}

/* A write's parts. `size` counts the header of a frame. */
struct message {
    const coax_view *parts;
    size_t count, size, header_size;
};

static co_async int write_long(coax_stream *s, struct message message) {
    struct parts_source self = {
        .source = {.send = send_parts, .copy = copy_parts, .left = message.size},
        .rest = message.parts,
        .rest_count = message.count,
    };
    put_header(self.header, message.size - message.header_size);
    self.first = (coax_view){self.header, message.header_size};
    skip(&self, 0);
    return co_await coax__write_from(s, &self.source);
}

/* Small writes */

static bool can_be_copied(const coax_stream *s, size_t size) {
    if (size > COAX__SMALL_WRITE_MAX) return false;
    const struct coax__stream_extra *extra = s->extra;
    return !extra ||
           (!extra->turn_taken && coax__total_size(extra->output) + size <= COAX__KEPT_OUTPUT_MAX);
}

static void copy_message(struct coax__buffer **to, struct message message) {
    char *next = coax__extend(to, message.size);
    if (message.header_size) put_header(next, message.size - message.header_size);
    next += message.header_size;
    for (size_t i = 0; i < message.count; i++) {
        coax_view part = message.parts[i];
        if (part.size) memcpy(next, part.data, part.size);
        next += part.size;
    }
}

/* Only replies join a batch. A task that just writes would otherwise get one write in a turn. */
static bool joins_batch(struct coax__io *io, const coax_stream *s) {
    if (!io->requests_unanswered || !io->backend->batches_sends) return false;
    if (!coax__is_socket(&s->handle) || s->extra->sending) return false;
    io->requests_unanswered--;
    return true;
}

/* Returns whether the bytes wait for the batch to be submitted. */
static bool write_small(coax_stream *s, struct message message) {
    struct coax__stream_extra *extra = coax__extra(s);
    bool is_held = coax__total_size(s->input);
    if (is_held && !extra->output) extra->output = coax__new_buffer(FIRST_HELD_CAPACITY);
    copy_message(coax__output_tail(extra), message);
    if (is_held) {
        coax__hold_output(s);
    } else if (joins_batch(coax__this_io(), s)) {
        coax__start_sending(s);
        return true;
    } else {
        coax__push_output(s);
    }
    return false;
}

static co_async int write_parts(coax_stream *s, const coax_view *parts, size_t count,
                                size_t header_size) {
    coax__add_user(&s->handle);
    co_defer coax__leave_stream(s);
    co_try co_await coax__checkpoint(&s->handle);
    co_try coax__write_refusal(s);

    struct message message = {parts, count, header_size, header_size};
    for (size_t i = 0; i < count; i++) message.size += parts[i].size;
    if (!message.size) return 0;
    if (header_size && (uint64_t)message.size - header_size > UINT32_MAX) return -EMSGSIZE;
    if (!can_be_copied(s, message.size)) return co_await write_long(s, message);
    /* The bytes are taken, so a cancellation of this wait comes too late to count. */
    if (write_small(s, message)) co_await coax_wait(&coax__this_io()->batch, NULL);
    return coax__output_status(s);
}

co_async int coax_writev(coax_stream *s, const coax_view *parts, size_t count) {
    return co_await write_parts(s, parts, count, 0);
}

co_async int coax_write_framev(coax_stream *s, const coax_view *parts, size_t count) {
    return co_await write_parts(s, parts, count, COAX__FRAME_HEADER_SIZE);
}

static co_async int write_one(coax_stream *s, coax_view part, size_t header_size) {
    return co_await write_parts(s, &part, 1, header_size);
}

co_async int coax_write(coax_stream *s, const void *buf, size_t size) {
    return co_await write_one(s, (coax_view){buf, size}, 0);
}

co_async int coax_write_frame(coax_stream *s, const void *buf, size_t size) {
    return co_await write_one(s, (coax_view){buf, size}, COAX__FRAME_HEADER_SIZE);
}
