/* Scenarios for sweep.h: each operation on a stream, and what must hold after its cancellation. */
#ifndef COAX_TESTS_IO_SWEEP_STREAMS_H
#define COAX_TESTS_IO_SWEEP_STREAMS_H

#include "support.h"
#include "sweep.h"

enum { FRAME_SIZE = 40000 };

/* Of a transfer: a multiple of 8 KiB that the kernel does not take at once. */
static size_t long_size;

static inline bool is_done_or_cancelled(int64_t result) {
    return result >= 0 || result == -ECANCELED;
}

/* Reads. Each returns how many bytes it has consumed, having checked them. */

typedef co_async ptrdiff_t reader(coax_stream *stream);

static char message[FRAME_SIZE + 100];

static inline ptrdiff_t checked(const void *bytes, size_t offset, size_t size, size_t consumed) {
    CHECK(memcmp(bytes, message + offset, size) == 0);
    return (ptrdiff_t)consumed;
}

static inline co_async ptrdiff_t by_read(coax_stream *stream) {
    char bytes[100];
    size_t size = (size_t)co_try co_await coax_read(stream, bytes, sizeof bytes);
    return checked(bytes, 0, size, size);
}

static inline co_async ptrdiff_t by_read_exactly(coax_stream *stream) {
    char bytes[FRAME_SIZE];
    co_try co_await coax_read_exactly(stream, bytes, sizeof bytes);
    return checked(bytes, 0, sizeof bytes, sizeof bytes);
}

static inline co_async ptrdiff_t by_read_some(coax_stream *stream) {
    coax_view bytes;
    co_try co_await coax_read_some(stream, &bytes);
    return checked(bytes.data, 0, bytes.size, bytes.size);
}

static inline co_async ptrdiff_t by_read_view(coax_stream *stream) {
    coax_view bytes;
    co_try co_await coax_read_view(stream, &bytes, FRAME_SIZE);
    return checked(bytes.data, 0, bytes.size, FRAME_SIZE);
}

static inline co_async ptrdiff_t by_read_frame(coax_stream *stream) {
    coax_view body;
    co_try co_await coax_read_frame(stream, &body);
    return checked(body.data, 4, body.size, 4 + FRAME_SIZE);
}

static inline co_async ptrdiff_t by_read_line(coax_stream *stream) {
    coax_view line;
    co_try co_await coax_read_line(stream, &line);
    return checked(line.data, 0, line.size, FRAME_SIZE + 1);
}

static inline co_async ptrdiff_t by_read_until(coax_stream *stream) {
    coax_view part;
    co_try co_await coax_read_until(stream, &part, message + FRAME_SIZE - 1, 2);
    return checked(part.data, 0, part.size, FRAME_SIZE + 1);
}

static inline co_async void write_in_pieces(coax_stream *stream) {
    static const size_t ends[] = {2, 9, 5000, 30000, FRAME_SIZE, sizeof message};
    for (size_t i = 0, done = 0; done < sizeof message; done = ends[i++]) {
        co_await coax_sleep(1);
        CHECK_EQ(0, co_await coax_write(stream, message + done, ends[i] - done));
    }
    CHECK_EQ(0, co_await coax_shutdown(stream));
}

static enum transport transport;
static reader *read_once;

static inline co_async void reading(coax_sweep *sweep) {
    struct pair pair = co_await open_pair(transport);
    co_scope {
        co_spawn write_in_pieces(pair.near);
        ptrdiff_t done;
        co_await coax_sweep_run(sweep, co_task(done = read_once(pair.far)));
        CHECK(is_done_or_cancelled(done));
        if (done < 0) done = 0;
        coax_view rest;
        CHECK_EQ(1, co_await coax_read_view(pair.far, &rest, sizeof message - (size_t)done));
        checked(rest.data, (size_t)done, rest.size, 0);
        CHECK_EQ(0, co_await read_byte(pair.far));
    }
    co_await close_pair(pair);
}

/* Writes. Each goes on from `*done`, and adds to it only what has been taken. */

typedef co_async int writer(coax_stream *stream, size_t *done);

static writer *write_all;

static inline co_async int by_small_writes(coax_stream *stream, size_t *done) {
    for (; *done < long_size; *done += 8 * KIB)
        co_try co_await coax_write(stream, pattern() + *done, 8 * KIB);
    return 0;
}

static inline co_async int by_one_write(coax_stream *stream, size_t *done) {
    coax_view parts[] = {{pattern(), 10}, {pattern() + 10, long_size - 10}};
    co_try co_await coax_writev(stream, parts, 2);
    *done = long_size;
    return 0;
}

#ifndef _WIN32
static int file;

static inline co_async int by_sendfile(coax_stream *stream, size_t *done) {
    co_try co_await coax_sendfile(stream, file, 0, long_size);
    *done = long_size;
    return 0;
}
#endif

static inline co_async int by_flushing(coax_stream *stream, size_t *done) {
    co_try coax_send(stream, pattern() + *done, long_size - *done);
    *done = long_size;
    co_try co_await coax_flush(stream);
    return co_await coax_shutdown(stream);
}

static inline co_async int write_and_shut_down(coax_stream *stream, size_t *done) {
    if (*done < long_size) co_try co_await write_all(stream, done);
    return co_await coax_shutdown(stream);
}

static inline co_async void writing(coax_sweep *sweep) {
    struct pair pair = co_await open_pair(transport);
    narrow(pair);
    size_t done = 0;
    size_t received;
    int result;
    int end;
    co_scope {
        received = co_spawn read_pattern(pair.far, 0, &end);
        co_await coax_sweep_run(sweep, co_task(result = write_all(pair.near, &done)));
        CHECK(is_done_or_cancelled(result));
        result = co_await write_and_shut_down(pair.near, &done);
        CHECK_EQ(result, co_await coax_close(pair.near));
    }
    bool may_break = write_all != by_small_writes && write_all != by_flushing;
    if (result) CHECK(may_break && result == -EPIPE && received < long_size);
    else CHECK(received == long_size && end == 0);
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static inline co_async void closing(coax_sweep *sweep) {
    struct pair pair = co_await open_pair(transport);
    narrow(pair);
    CHECK_EQ(0, coax_send(pair.near, pattern(), long_size));
    int result;
    co_scope {
        co_spawn expect_pattern(pair.far, 0, long_size);
        co_await coax_sweep_run(sweep, co_task(result = coax_close(pair.near)));
    }
    CHECK_EQ(0, result);
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static inline co_async void expect_message(coax_stream *stream) {
    coax_view all;
    CHECK_EQ(1, co_await coax_read_view(stream, &all, sizeof message));
    checked(all.data, 0, all.size, 0);
    CHECK_EQ(0, co_await read_byte(stream));
}

static inline co_async void copying(coax_sweep *sweep) {
    struct pair source = co_await open_pair(transport);
    struct pair sink = co_await open_pair(UNIX < TRANSPORTS ? UNIX : TCP);
    int64_t result;
    co_scope {
        co_spawn write_in_pieces(source.near);
        co_spawn expect_message(sink.far);
        co_await coax_sweep_run(sweep, co_task(result = coax_copy(sink.near, source.far)));
        CHECK(is_done_or_cancelled(result));
        CHECK(co_await coax_copy(sink.near, source.far) >= 0);
        CHECK_EQ(0, co_await coax_shutdown(sink.near));
    }
    co_await close_pair(source);
    co_await close_pair(sink);
}

/* Replies of two connections in one turn go out as a batch. */
static inline co_async int reply(coax_stream *stream, bool *has_replied) {
    co_shield { co_await hear(stream, "?"); }
    co_try co_await coax_write(stream, pattern(), 1);
    *has_replied = true;
    return 0;
}

static inline co_async void reply_to_both(const struct pair *pairs, bool *has_replied) {
    co_scope {
        for (int i = 0; i < 2; i++) co_spawn reply(pairs[i].far, &has_replied[i]);
    }
}

static inline co_async void replying(coax_sweep *sweep) {
    struct pair pairs[] = {co_await open_pair(TCP), co_await open_pair(TCP)};
    bool has_replied[2] = {false};
    for (int i = 0; i < 2; i++) co_await say(pairs[i].near, "?");
    co_await coax_sweep_run(sweep, co_task(reply_to_both(pairs, has_replied)));
    for (int i = 0; i < 2; i++) {
        CHECK_EQ(0, co_await coax_close(pairs[i].far));
        co_await expect_pattern(pairs[i].near, 0, has_replied[i]);
        CHECK_EQ(0, co_await coax_close(pairs[i].near));
    }
}

/* The message is a frame that is also a line. */
static inline void prepare_sweeps(size_t transfer_size) {
    long_size = transfer_size;
    for (size_t i = 0; i < sizeof message; i++) message[i] = (char)('0' + (pattern()[i] & 63));
    memcpy(message, (unsigned char[]){0, 0, FRAME_SIZE >> 8, FRAME_SIZE & 0xff}, 4);
    message[FRAME_SIZE] = '\n';
#ifndef _WIN32
    file = pattern_file(long_size);
#endif
}

#endif
