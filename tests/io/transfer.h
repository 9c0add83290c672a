/* Checks that every way of writing delivers each byte once and in order. */
#ifndef COAX_TESTS_IO_TRANSFER_H
#define COAX_TESTS_IO_TRANSFER_H

#include "support.h"

static inline co_async void small_messages(struct pair pair) {
    co_await say(pair.near, "one");
    co_await say(pair.near, "");
    co_await say(pair.near, "two");
    char bytes[4];
    CHECK_EQ(0, co_await coax_read(pair.far, bytes, 0));
    co_await hear(pair.far, "on");
    co_await hear(pair.far, "etwo");
}

static inline co_async void data_and_end_together(struct pair pair) {
    co_scope {
        co_spawn expect_pattern(pair.far, 0, 100);
        co_await settle();
        co_await send_pattern(pair.near, 100);
    }
    CHECK_EQ(0, co_await read_byte(pair.far));
    CHECK_EQ(-EPIPE, co_await coax_write(pair.near, "x", 1));
    CHECK_EQ(0, co_await coax_shutdown(pair.near));
}

static inline co_async void late_reader(struct pair pair) {
    co_scope {
        co_spawn send_pattern(pair.near, TOO_MUCH);
        co_await settle();
        co_await expect_pattern(pair.far, 0, TOO_MUCH);
    }
}

static inline size_t next_size(size_t size, size_t done, size_t total) {
    size = (size * 31 + 7) % (size % 3 ? 300 : 100000) + 1;
    return size < total - done ? size : total - done;
}

static inline co_async void write_mixed_sizes(coax_stream *stream, size_t total) {
    for (size_t done = 0, size = 5; done < total; done += size) {
        size = next_size(size, done, total);
        CHECK_EQ(0, co_await coax_write(stream, pattern() + done, size));
    }
}

static inline co_async void mixed_sizes(struct pair pair) {
    static char bytes[100000];
    size_t total = 4 * MIB;
    narrow(pair);
    co_scope {
        co_spawn write_mixed_sizes(pair.near, total);
        for (size_t done = 0, size = 9, turn = 0; done < total; done += size, turn++) {
            size = next_size(size, done, total);
            coax_view view = {bytes, size};
            if (turn % 3 == 0) CHECK_EQ(1, co_await coax_read_view(pair.far, &view, size));
            if (turn % 3 == 1) CHECK_EQ(0, co_await coax_read_exactly(pair.far, bytes, size));
            if (turn % 3 == 2) size = (size_t) co_await coax_read(pair.far, bytes, size);
            CHECK(size > 0 && is_pattern(view.data, done, size));
        }
    }
}

static inline co_async void many_parts(struct pair pair) {
    static coax_view parts[3000];
    size_t total = 0;
    for (size_t i = 0; i < 3000; i++) {
        parts[i] = i % 4 ? (coax_view){pattern() + total, i} : (coax_view){NULL, 0};
        total += parts[i].size;
    }
    narrow(pair);
    co_scope {
        co_spawn expect_pattern(pair.far, 0, total);
        CHECK_EQ(0, co_await coax_writev(pair.near, parts, 10));
        CHECK_EQ(0, co_await coax_writev(pair.near, parts, 0));
        CHECK_EQ(0, co_await coax_writev(pair.near, parts + 10, 2990));
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
    }
}

#ifndef _WIN32
static inline co_async void from_a_file(struct pair pair) {
    int file = pattern_file(2 * MIB);
    narrow(pair);
    co_scope {
        co_spawn expect_pattern(pair.far, 0, 2 * MIB);
        CHECK_EQ(0, co_await coax_write(pair.near, pattern(), 10));
        CHECK_EQ(-EBADF, co_await coax_sendfile(pair.near, -1, 0, 1));
        CHECK_EQ(-ENODATA, co_await coax_sendfile(pair.near, file, 2 * MIB, 1));
        CHECK_EQ(0, co_await coax_sendfile(pair.near, file, 10, 2 * MIB - 10));
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
    }
    CHECK_EQ(0, lseek(file, 0, SEEK_CUR));
    close(file);
}

/* The file goes in pieces of 256 KiB, and a small rest in another way. */
static inline co_async void file_ends_near_a_piece(struct pair pair) {
    static const int rests[] = {-1, 0, 1, 8 * KIB, 8 * KIB + 1, 256 * KIB + 100};
    int file = pattern_file(2 * MIB);
    size_t total = 0;
    for (size_t i = 0; i < sizeof rests / sizeof *rests; i++) total += 256 * KIB + rests[i];
    co_scope {
        co_spawn expect_pattern(pair.far, 0, total);
        for (size_t i = 0, offset = 0; offset < total; offset += 256 * KIB + rests[i++])
            CHECK_EQ(0, co_await coax_sendfile(pair.near, file, offset, 256 * KIB + rests[i]));
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
    }
    close(file);
}

static inline co_async void file_too_short(struct pair pair) {
    int file = pattern_file(100);
    CHECK_EQ(-ENODATA, co_await coax_sendfile(pair.near, file, 0, 200));
    CHECK_EQ(-EPIPE, co_await coax_write(pair.near, "x", 1));
    close(file);
}
#endif

static inline co_async void long_read_in_many_tries(struct pair pair) {
    enum { PIECE = 300 * KIB, PIECES = 4, SIZE = PIECE * PIECES };
    char *bytes = malloc(SIZE + 1);
    co_defer free(bytes);
    for (size_t sent = 0; sent < SIZE; sent += PIECE) {
        co_scope {
            co_spawn coax_read_exactly(pair.far, bytes, SIZE + 1);
            CHECK_EQ(0, co_await coax_write(pair.near, pattern() + sent, PIECE));
            co_await settle();
            coax_cancel(co_this_scope);
        }
    }
    CHECK_EQ(0, co_await coax_shutdown(pair.near));
    CHECK_EQ(-EPROTO, co_await coax_read_exactly(pair.far, bytes, SIZE + 1));
    CHECK_EQ(0, co_await coax_read_exactly(pair.far, bytes, SIZE));
    CHECK(is_pattern(bytes, 0, SIZE));
}

static inline co_async void copied(struct pair pair) {
    struct pair second = co_await open_pair(TCP);
    co_defer co_await close_pair(second);
    co_scope {
        co_spawn send_pattern(pair.near, 5 * MIB);
        co_spawn expect_pattern(second.far, 0, 5 * MIB);
        CHECK_EQ(5 * MIB, co_await coax_copy(second.near, pair.far));
        CHECK_EQ(0, co_await coax_shutdown(second.near));
    }
}

static inline co_async void write_blocks(coax_stream *stream, int letter, size_t size) {
    char *block = memset(malloc(size), letter, size);
    for (int i = 0; i < 20; i++) CHECK_EQ(0, co_await coax_write_frame(stream, block, size));
    free(block);
}

static inline co_async void writers_take_turns(struct pair pair) {
    narrow(pair);
    co_scope {
        co_spawn write_blocks(pair.near, 'a', 200000);
        co_spawn write_blocks(pair.near, 'b', 50);
        co_spawn write_blocks(pair.near, 'c', 70000);
        for (int i = 0; i < 60; i++) {
            coax_view block;
            CHECK_EQ(1, co_await coax_read_frame(pair.far, &block));
            CHECK(memcmp(block.data, block.data + 1, block.size - 1) == 0);
        }
    }
}

static inline co_async void second_reader(struct pair pair) {
    co_scope {
        co_spawn hear(pair.far, "x");
        CHECK_EQ(-EBUSY, co_await read_byte(pair.far));
        co_await say(pair.near, "x");
    }
}

static inline co_async void both_ways_at_once(struct pair pair) {
    co_scope {
        co_spawn send_pattern(pair.near, TOO_MUCH);
        co_spawn expect_pattern(pair.near, 0, TOO_MUCH);
        CHECK_EQ(TOO_MUCH, co_await coax_copy(pair.far, pair.far));
        CHECK_EQ(0, co_await coax_shutdown(pair.far));
    }
}

static inline co_async void reply_after_half_close(struct pair pair) {
    co_await send_pattern(pair.near, 10);
    co_await expect_pattern(pair.far, 0, 10);
    int threads = count_threads();
    co_scope {
        co_spawn send_pattern(pair.far, TOO_MUCH);
        co_await check_loop_is_idle();
        CHECK(count_threads() <= threads); /* idle ones of the blocking pool may retire */
        co_await expect_pattern(pair.near, 0, TOO_MUCH);
    }
}

static inline co_async void on(enum transport transport, co_async void (*test)(struct pair pair)) {
    struct pair pair = co_await open_pair(transport);
    co_await test(pair);
    co_await close_pair(pair);
}

static inline void check_transfers(enum transport kind) {
    RUN(on(kind, small_messages));
    RUN(on(kind, data_and_end_together));
    RUN(on(kind, late_reader));
    RUN(on(kind, mixed_sizes));
    RUN(on(kind, many_parts));
#ifndef _WIN32
    RUN(on(kind, from_a_file));
    RUN(on(kind, file_ends_near_a_piece));
    RUN(on(kind, file_too_short));
#endif
    RUN(on(kind, long_read_in_many_tries));
    RUN(on(kind, copied));
    RUN(on(kind, writers_take_turns));
    RUN(on(kind, second_reader));
    if (kind == PIPE) return;
    RUN(on(kind, both_ways_at_once));
    RUN(on(kind, reply_after_half_close));
}

#endif
