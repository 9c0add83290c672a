/* Checks lines, delimiters and frames, however the bytes are cut up on the way, and their limits.
 */
#ifndef COAX_TESTS_IO_VIEWS_H
#define COAX_TESTS_IO_VIEWS_H

#include "support.h"

static bool one_by_one;

static inline co_async void trickle(coax_stream *stream, coax_view bytes) {
    size_t step = one_by_one ? 1 : bytes.size;
    for (size_t i = 0; i < bytes.size; i += step) {
        CHECK_EQ(0, co_await coax_write(stream, bytes.data + i, step));
        if (one_by_one) CHECK_EQ(0, co_await coax_sleep(1));
    }
    CHECK_EQ(0, co_await coax_shutdown(stream));
}

static inline co_async void given(coax_view bytes, co_async void (*test)(coax_stream *stream)) {
    struct pair pair = co_await open_pair(TCP);
    co_scope {
        co_spawn trickle(pair.near, bytes);
        co_await test(pair.far);
    }
    co_await close_pair(pair);
}

#define BYTES(literal) ((coax_view){literal, sizeof(literal) - 1})

static inline co_async void expect_line(coax_stream *stream, const char *text) {
    coax_view line;
    CHECK_EQ(1, co_await coax_read_line(stream, &line));
    CHECK_TEXT(text, line.data);
    CHECK_EQ(strlen(text), line.size);
}

static inline co_async void lines(coax_stream *stream) {
    co_await expect_line(stream, "one");
    co_await expect_line(stream, "two");
    co_await expect_line(stream, "");
    co_await expect_line(stream, "a\rb");
    co_await expect_line(stream, "last");
    coax_view line;
    CHECK_EQ(0, co_await coax_read_line(stream, &line));
}

static inline co_async void line_limit(coax_stream *stream) {
    coax_view line;
    CHECK_EQ(0, coax_set_option(stream, COAX_READ_LIMIT, 4));
    co_await expect_line(stream, "1234");
    CHECK_EQ(-EMSGSIZE, co_await coax_read_line(stream, &line));
    co_await hear(stream, "12345\n");
}

static inline co_async void delimiters(coax_stream *stream) {
    coax_view part;
    CHECK_EQ(-EINVAL, co_await coax_read_until(stream, &part, "", 0));
    CHECK_EQ(1, co_await coax_read_until(stream, &part, "\r\n\r\n", 4));
    CHECK(holds(part, "a\r\nb\r\n\r"));
    CHECK_EQ(1, co_await coax_read_until(stream, &part, "", 1));
    CHECK(holds(part, ""));
    CHECK_EQ(-EPROTO, co_await coax_read_until(stream, &part, ";", 1));
    co_await hear(stream, "tail");
    CHECK_EQ(0, co_await coax_read_until(stream, &part, ";", 1));
}

static inline co_async void frames(coax_stream *stream) {
    coax_view body;
    CHECK_EQ(1, co_await coax_read_frame(stream, &body));
    CHECK(holds(body, "hi"));
    CHECK_EQ(1, co_await coax_read_frame(stream, &body));
    CHECK(holds(body, ""));
    CHECK_EQ(0, co_await coax_read_frame(stream, &body));
}

static inline co_async void cut_frame(coax_stream *stream) {
    coax_view body;
    CHECK_EQ(-EPROTO, co_await coax_read_frame(stream, &body));
}

static inline co_async void huge_frame(coax_stream *stream) {
    coax_view body;
    CHECK_EQ(-EMSGSIZE, co_await coax_read_frame(stream, &body));
    CHECK_EQ(-EMSGSIZE, co_await coax_read_view(stream, &body, MIB + 1));
}

static inline co_async void peeking(coax_stream *stream) {
    coax_view bytes;
    CHECK_EQ(1, co_await coax_peek(stream, &bytes, 3));
    CHECK(bytes.size >= 3 && memcmp(bytes.data, "abc", 3) == 0);
    coax_consume(stream, 2);
    CHECK_EQ(-EPROTO, co_await coax_peek(stream, &bytes, 5));
    char all[5];
    CHECK_EQ(-EPROTO, co_await coax_read_exactly(stream, all, 5));
    co_await hear(stream, "cdef");
    CHECK_EQ(0, co_await coax_peek(stream, &bytes, 1));
    CHECK_EQ(-ENODATA, co_await coax_read_exactly(stream, all, 1));
}

static inline co_async void endless_line(coax_stream *stream) {
    coax_view line;
    CHECK_EQ(-EMSGSIZE, co_await coax_read_line(stream, &line));
    CHECK_EQ(0, coax_set_option(stream, COAX_READ_LIMIT, 2 * MIB));
    CHECK_EQ(1, co_await coax_read_line(stream, &line));
    CHECK_EQ(2 * MIB, strlen(line.data));
}

/* Each size lies beside one at which the stream changes buffers or its way of reading. */
static inline co_async void frames_around_powers_of_two(void) {
    struct pair pair = co_await open_pair(TCP);
    for (size_t power = 64; power <= MIB / 2; power *= 2) {
        for (size_t size = power - 40; size <= power + 4; size++) {
            coax_view body;
            co_scope {
                co_spawn coax_write_frame(pair.near, pattern() + size, size);
                CHECK_EQ(1, co_await coax_read_frame(pair.far, &body));
            }
            CHECK(body.size == size && is_pattern(body.data, size, size));
        }
    }
    co_await close_pair(pair);
}

static inline co_async void view_outlasts_arrivals(void) {
    struct pair pair = co_await open_pair(TCP);
    coax_view line;
    co_await say(pair.near, "first\n");
    CHECK_EQ(1, co_await coax_read_line(pair.far, &line));
    for (size_t done = 0; done < 60000; done += 3000) {
        CHECK_EQ(0, co_await coax_write(pair.near, pattern() + done, 3000));
        CHECK_EQ(0, co_await coax_sleep(1));
    }
    CHECK_TEXT("first", line.data);
    CHECK_EQ(0, co_await coax_shutdown(pair.near));
    co_await expect_pattern(pair.far, 0, 60000);
    co_await close_pair(pair);
}

static inline void check_views(void) {
    for (int round = 0; round < 2; round++) {
        one_by_one = round;
        RUN(given(BYTES("one\ntwo\r\n\na\rb\nlast"), lines));
        RUN(given(BYTES("1234\r\n12345\n"), line_limit));
        RUN(given(BYTES("a\r\nb\r\n\r\r\n\r\n\0tail"), delimiters));
        RUN(given(BYTES("\0\0\0\2hi\0\0\0\0"), frames));
        RUN(given(BYTES("\0\0\0\5hi"), cut_frame));
        RUN(given(BYTES("\0\0"), cut_frame));
        RUN(given(BYTES("\0\x10\0\1"), huge_frame));
        RUN(given(BYTES("\xff\xff\xff\xff"), huge_frame));
        RUN(given(BYTES("abcdef"), peeking));
    }
    one_by_one = false;
    static char letters[2 * MIB];
    RUN(given((coax_view){memset(letters, 'x', sizeof letters), sizeof letters}, endless_line));
    RUN(frames_around_powers_of_two());
    RUN(view_outlasts_arrivals());
}

#endif
