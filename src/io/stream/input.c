/* Getting bytes into a stream, and the reads that copy them out. Input is fetched only when a
 * reader asks; a back end that receives in the background is told to stop when the reader falls
 * behind. */
#include "io/stream/stream.h"

#include "io/stream/transport.h"

#include <string.h>

enum {
    READ_AHEAD_MAX = 32 * 1024,
    /* From this size on, saving a copy is worth more than saving memory or a later system call. */
    BULK_SIZE = 8 * 1024,
};

void coax__rouse_reader(coax_stream *s) {
    coax_wake_all(&s->handle.waiters, 0);
    if (coax__has_transport(s)) coax__interrupt_transport_read(s);
}

void coax__end_input(coax_stream *s, int reason) {
    struct coax__stream_extra *extra = coax__lasting_extra(s);
    /* The kernel reports a lost connection once, and it may have told the writer. */
    if (reason == -ENODATA && coax__is_disconnection(extra->output_error))
        reason = extra->output_error;
    if (!extra->input_end) extra->input_end = reason;
    coax__rouse_reader(s);
}

static int input_end(const coax_stream *s) {
    if (s->handle.closed) return -EBADF;
    return s->extra ? s->extra->input_end : 0;
}

bool coax__on_received(struct coax__handle *stream, const void *bytes, ptrdiff_t result) {
    coax_stream *s = (coax_stream *)stream;
    if (result <= 0) coax__end_input(s, result ? (int)result : -ENODATA);
    if (input_end(s)) return false;

    size_t size = (size_t)result;
    struct coax__buffer *first = s->input;
    bool goes_second = first && (first->next || !coax__has_room(first, size));
    coax__append(goes_second ? &first->next : &s->input, (coax_view){bytes, size});
    if (coax_wake_one(&stream->waiters, 0)) coax__this_io()->requests_unanswered++;
    return coax__total_size(s->input) < READ_AHEAD_MAX;
}

/* Returns the number of bytes, or 0 if there are none now. */
COAX__INLINE size_t receive(coax_stream *s, void *buffer, size_t capacity) {
    if (s->handle.closed || (s->extra && (s->extra->input_end || s->extra->transport))) return 0;
    struct coax__backend *backend = coax__this_backend();
    ptrdiff_t result = backend->receive(backend, &s->handle, buffer, capacity);
    if (result > 0) {
        coax__charge_for((size_t)result);
        return (size_t)result;
    }
    if (result != -EAGAIN) coax__end_input(s, result ? (int)result : -ENODATA);
    return 0;
}

static bool receive_in_place(coax_stream *s) {
    char *room = coax__reserve(&s->input, COAX__SCRATCH_SIZE / 4);
    size_t size = receive(s, room, s->input->capacity - s->input->end);
    s->input->end += size;
    return size;
}

/* How much will come is not known, and a little should not tie up a large buffer. */
COAX__INLINE bool receive_through_scratch(coax_stream *s) {
    coax_view earlier = coax__view_of(s->input);
    struct coax__buffer *scratch = coax__scratch_buffer();
    char *room = scratch->bytes + earlier.size;
    size_t size = receive(s, room, COAX__SCRATCH_SIZE - earlier.size);
    if (size < BULK_SIZE) {
        coax__append(&s->input, (coax_view){room, size});
        return size;
    }
    coax__keep_scratch_buffer();
    memcpy(scratch->bytes, earlier.data, earlier.size);
    scratch->end = earlier.size + size;
    coax__drop_buffers(&s->input);
    s->input = scratch;
    return true;
}

static void join_buffers(coax_stream *s) {
    if (!coax__buffer_size(s->input)) {
        coax__drop_buffer(&s->input);
        return;
    }
    coax__append(&s->input, coax__view_of(s->input->next));
    coax__drop_buffer(&s->input->next);
}

static bool fill_now(coax_stream *s) {
    if (s->input && s->input->next) {
        join_buffers(s);
        return true;
    }
    size_t size = coax__buffer_size(s->input);
    if (s->input && !size) coax__drop_buffer(&s->input);
    if (size >= COAX__SCRATCH_SIZE / 2 ? receive_in_place(s) : receive_through_scratch(s))
        return true;
    if (size && s->input->capacity > BULK_SIZE && size < s->input->capacity / 4)
        coax__refit_buffer(&s->input, 0);
    return false;
}

static co_async int coax__fill_from_transport(coax_stream *s) {
    co_try input_end(s);
    co_try co_await coax__read_transport(s, NULL, 0);
    return 0;
}

/* For when there was nothing to receive. */
static inline co_async int coax__await_input(coax_stream *s) {
    if (COAX__UNLIKELY(coax__has_transport(s))) return co_await coax__fill_from_transport(s);
    co_try input_end(s);
    return co_await coax_wait(&s->handle.waiters, NULL);
}

co_async int coax__fill(coax_stream *s) {
    if (!s->handle.closed && fill_now(s)) return 0;
    return co_await coax__await_input(s);
}

static size_t take_buffered(coax_stream *s, char *buffer, size_t capacity) {
    coax_view bytes = coax__view_of(s->input);
    size_t size = bytes.size < capacity ? bytes.size : capacity;
    memcpy(buffer, bytes.data, size);
    s->input->start += size;
    if (size == bytes.size) coax__drop_buffer(&s->input);
    return size;
}

/* Returns the number of bytes, or 0 if there are none now. */
COAX__INLINE size_t read_now(coax_stream *s, char *buffer, size_t capacity) {
    if (s->handle.closed) return 0;
    if (s->input && !coax__buffer_size(s->input)) coax__drop_buffer(&s->input);
    if (!s->input && capacity >= BULK_SIZE) return receive(s, buffer, capacity);
    if (!s->input && !receive_through_scratch(s)) return 0;
    return take_buffered(s, buffer, capacity);
}

/* The result of a coax_read that has no bytes to give. */
static int no_bytes(const coax_stream *s, int error) {
    return error == -ENODATA ? 0 : coax__unless_closed(&s->handle, error);
}

COAX__INLINE bool is_bulk_from_transport(const coax_stream *s, size_t capacity) {
    return COAX__UNLIKELY(coax__has_transport(s)) && capacity >= BULK_SIZE;
}

/* Lets a transport fill the reader's own buffer. */
static co_async ptrdiff_t coax__read_bulk(coax_stream *s, void *buf, size_t capacity) {
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    co_try co_await coax__checkpoint(&s->handle);
    ptrdiff_t size = (ptrdiff_t)read_now(s, buf, capacity);
    while (!size && !input_end(s)) size = co_await coax__read_transport(s, buf, capacity);
    return size ? size : no_bytes(s, input_end(s));
}

co_async ptrdiff_t coax_read(coax_stream *s, void *buf, size_t capacity) {
    if (is_bulk_from_transport(s, capacity)) return co_await coax__read_bulk(s, buf, capacity);
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    co_try co_await coax__checkpoint(&s->handle);
    if (!capacity) return 0;
    for (;;) {
        size_t size = read_now(s, buf, capacity);
        if (size) return (ptrdiff_t)size;
        int error = co_await coax__await_input(s);
        if (error) return no_bytes(s, error);
    }
}

static void put_back(coax_stream *s, coax_view bytes) {
    struct coax__buffer *all = coax__new_buffer(bytes.size + coax__total_size(s->input));
    coax__append(&all, bytes);
    for (; s->input; coax__drop_buffer(&s->input)) coax__append(&all, coax__view_of(s->input));
    s->input = all;
}

/* Much is buffered only after a put_back. The rest then gathers behind it, or else a caller that
 * tries again under short timeouts would spend each of them on copying. */
static co_async int coax__gather_rest(coax_stream *s, size_t size) {
    while (coax__buffer_size(s->input) < size) {
        int error = co_await coax__fill(s);
        if (error) return error == -ENODATA ? -EPROTO : error;
        co_try co_await coax__checkpoint(&s->handle);
    }
    return 0;
}

co_async int coax_read_exactly(coax_stream *s, void *buf, size_t size) {
    co_try coax__begin_read(s);
    co_defer coax__end_read(s);
    size_t done = 0;
    int error = co_await coax__checkpoint(&s->handle);
    if (COAX__UNLIKELY(size > COAX__SCRATCH_SIZE) && !error &&
        coax__buffer_size(s->input) > COAX__SCRATCH_SIZE)
        error = co_await coax__gather_rest(s, size);
    while (!error && done < size) {
        size_t more = read_now(s, (char *)buf + done, size - done);
        done += more;
        if (!more) error = co_await coax__await_input(s);
        else if (done < size) error = co_await coax__checkpoint(&s->handle);
    }
    if (s->handle.closed) return -EBADF;
    if (!error || !done) return error;
    put_back(s, (coax_view){buf, done});
    return error == -ENODATA ? -EPROTO : error;
}
