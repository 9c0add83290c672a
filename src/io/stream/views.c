/* The reads that point into the stream's buffer. Each looks at what is buffered, and consumes
 * nothing until the whole message is there, which is what makes cancelling it safe. */
#define _GNU_SOURCE
#include "io/stream/stream.h"

#include <string.h>

static size_t read_limit(const coax_stream *s) {
    return s->extra ? s->extra->options.read_limit : COAX__DEFAULT_LIMIT;
}

/* The result of a read that coax__fill failed. */
static int cut_short(const coax_stream *s, int error) {
    if (error != -ENODATA) return coax__unless_closed(&s->handle, error);
    return coax__buffer_size(s->input) ? -EPROTO : 0;
}

co_async int coax_peek(coax_stream *s, coax_view *out, size_t at_least) {
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    co_try co_await coax__checkpoint(&s->handle);
    if (at_least > read_limit(s)) return -EMSGSIZE;
    while (coax__buffer_size(s->input) < at_least) {
        int error = co_await coax__fill(s);
        if (error) return cut_short(s, error);
    }
    *out = coax__view_of(s->input);
    return 1;
}

void coax_consume(coax_stream *s, size_t size) {
    coax__check_loop(&s->handle);
    size_t buffered = coax__buffer_size(s->input);
    if (buffered) s->input->start += size < buffered ? size : buffered;
}

co_async int coax_read_some(coax_stream *s, coax_view *out) {
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    co_try co_await coax__checkpoint(&s->handle);
    while (!coax__buffer_size(s->input)) {
        int error = co_await coax__fill(s);
        if (error) return cut_short(s, error);
    }
    *out = coax__view_of(s->input);
    s->input->start = s->input->end;
    return 1;
}

co_async int coax_read_view(coax_stream *s, coax_view *out, size_t size) {
    int result = co_await coax_peek(s, out, size);
    if (result <= 0) return result;
    out->size = size;
    coax_consume(s, size);
    return 1;
}

/* Returns 1 with a frame, 0 if it has not all come, or an error. */
COAX__INLINE int take_frame(coax_stream *s, coax_view *out) {
    coax_view bytes = coax__view_of(s->input);
    if (bytes.size < COAX__FRAME_HEADER_SIZE) return 0;
    const unsigned char *header = (const unsigned char *)bytes.data;
    size_t size = (uint32_t)header[0] << 24 | (uint32_t)header[1] << 16 | (uint32_t)header[2] << 8 |
                  header[3];
    if (size > read_limit(s)) return -EMSGSIZE;
    if (size > bytes.size - COAX__FRAME_HEADER_SIZE) return 0;
    *out = (coax_view){bytes.data + COAX__FRAME_HEADER_SIZE, size};
    s->input->start += COAX__FRAME_HEADER_SIZE + size;
    return 1;
}

co_async int coax_read_frame(coax_stream *s, coax_view *out) {
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    co_try co_await coax__checkpoint(&s->handle);
    while (!co_try take_frame(s, out)) {
        int error = co_await coax__fill(s);
        if (error) return cut_short(s, error);
    }
    return 1;
}

/* Waits for a delimiter that begins within the first `limit` bytes. Returns where, or an error. */
static co_async ptrdiff_t find(coax_stream *s, const void *delimiter, size_t size, size_t limit) {
    for (size_t start = 0;;) {
        coax_view bytes = coax__view_of(s->input);
        if (bytes.size >= start + size) {
            const char *found = memmem(bytes.data + start, bytes.size - start, delimiter, size);
            start = found ? (size_t)(found - bytes.data) : bytes.size - size + 1;
            if (start > limit) return -EMSGSIZE;
            if (found) return (ptrdiff_t)start;
        }
        co_try co_await coax__fill(s);
    }
}

co_async int coax_read_until(coax_stream *s, coax_view *out, const void *delimiter,
                             size_t delimiter_size) {
    if (!delimiter_size) return -EINVAL;
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    co_try co_await coax__checkpoint(&s->handle);
    ptrdiff_t size = co_await find(s, delimiter, delimiter_size, read_limit(s));
    if (size < 0) return cut_short(s, (int)size);
    *out = (coax_view){coax__view_of(s->input).data, (size_t)size};
    s->input->start += (size_t)size + delimiter_size;
    return 1;
}

static int take_line(coax_stream *s, coax_view *out, size_t size, size_t ending_size) {
    char *line = s->input->bytes + s->input->start;
    size_t consumed = size + ending_size;
    if (ending_size && size && line[size - 1] == '\r') size--;
    if (size > read_limit(s)) return -EMSGSIZE;
    line[size] = '\0';
    *out = (coax_view){line, size};
    s->input->start += consumed;
    return 1;
}

co_async int coax_read_line(coax_stream *s, coax_view *out) {
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    co_try co_await coax__checkpoint(&s->handle);
    ptrdiff_t size = co_await find(s, "\n", 1, read_limit(s) + sizeof(char) /* for a '\r' */);
    if (size >= 0) return take_line(s, out, (size_t)size, 1);
    if (size != -ENODATA || !coax__buffer_size(s->input)) return cut_short(s, (int)size);
    coax__reserve(&s->input, 1); /* for the NUL */
    return take_line(s, out, coax__buffer_size(s->input), 0);
}
