/* What the I/O tests share: a runner that checks for leaked descriptors, connected pairs of
 * streams, and a byte pattern in which a lost or repeated byte shows. */
#ifndef COAX_TESTS_IO_SUPPORT_H
#define COAX_TESTS_IO_SUPPORT_H

#include "check.h"
#include "system.h"

#include <coax.h>

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>

#define MS COAX_MILLISECOND

enum { KIB = 1024, MIB = 1024 * 1024 };

/* More than the kernel holds for one connection. */
enum { TOO_MUCH = 16 * MIB };

static inline void need_backend(void) {
    if (!coax_backend()) exit(77);
}

static inline void run_test(coax_task *test, const char *name) {
    need_backend();
    puts(name);
    fflush(stdout);
    int descriptors = count_descriptors();
    fail_after_seconds(60);
    CHECK_EQ(0, coax_run(test));
    CHECK_EQ(descriptors, count_descriptors());
}

#define RUN(call) run_test(co_task(call), #call)

/* Pairs */

#ifdef _WIN32
enum transport { TCP, TCP6, TRANSPORTS, UNIX, PIPE };
#else
enum transport { TCP, TCP6, UNIX, PIPE, TRANSPORTS };
#endif

/* A pipe carries bytes only from near to far. */
struct pair {
    coax_stream *near, *far;
};

static inline coax_stream *adopted(int descriptor) {
    coax_stream *stream;
    CHECK_EQ(0, coax_adopt(&stream, descriptor));
    return stream;
}

static inline coax_listener *listening(const char *wanted, coax_address *address) {
    coax_listener *listener;
    CHECK_EQ(0, coax_listen(&listener, wanted));
    CHECK_EQ(0, coax_listener_address(listener, address));
    return listener;
}

static inline bool has_ipv6(void) {
    coax_listener *listener;
    int error = coax_listen(&listener, "[::1]:0");
    coax_listener_close(listener);
    if (error) puts("skipped: no IPv6 loopback");
    return !error;
}

static inline co_async struct pair open_bare_pair(enum transport transport) {
    struct pair pair;
#ifndef _WIN32
    if (transport == UNIX || transport == PIPE) {
        int ends[2];
        CHECK_EQ(0, transport == PIPE ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
        return (struct pair){adopted(ends[1]), adopted(ends[0])};
    }
#endif
    coax_address address;
    coax_listener *listener = listening(transport == TCP ? "127.0.0.1:0" : "[::1]:0", &address);
    CHECK_EQ(0, co_await coax_connect(&pair.near, address.text));
    CHECK_EQ(0, co_await coax_accept(listener, &pair.far));
    coax_listener_close(listener);
    return pair;
}

/* Set this to run a check through layers. */
static co_async void (*add_layers)(struct pair pair);

static inline co_async struct pair open_pair(enum transport transport) {
    struct pair pair = co_await open_bare_pair(transport);
    if (add_layers) co_await add_layers(pair);
    return pair;
}

static inline co_async void close_now(coax_stream *stream) {
    if (stream) coax_set_option(stream, COAX_CLOSE_TIMEOUT, 0);
    co_await coax_close(stream);
}

static inline co_async void close_pair(struct pair pair) {
    co_await close_now(pair.near);
    co_await close_now(pair.far);
}

static inline co_async void reset(coax_stream *stream) {
    struct linger linger = {.l_onoff = 1};
    CHECK_EQ(0, setsockopt(coax_descriptor(stream), SOL_SOCKET, SO_LINGER, (void *)&linger,
                           sizeof linger));
    co_await close_now(stream);
}

/* Keeps the kernel's share of a transfer small, so that writers soon have to wait. */
static inline void narrow(struct pair pair) {
    coax_set_option(pair.near, COAX_KERNEL_SEND_BUFFER, 16 * KIB);
}

/* Bytes */

static inline const char *pattern(void) {
    static char bytes[TOO_MUCH];
    static uint64_t state;
    for (size_t i = state ? sizeof bytes : 0; i < sizeof bytes; i += sizeof state) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        uint64_t word = state ^ state >> 32;
        memcpy(bytes + i, &word, sizeof word);
    }
    return bytes;
}

static inline bool is_pattern(const void *bytes, size_t offset, size_t size) {
    return memcmp(bytes, pattern() + offset, size) == 0;
}

/* Reads to the end of the stream or an error, which goes to *end. Returns how far it got. */
static inline co_async size_t read_pattern(coax_stream *stream, size_t offset, int *end) {
    coax_view bytes;
    while ((*end = co_await coax_read_some(stream, &bytes)) > 0) {
        CHECK(is_pattern(bytes.data, offset, bytes.size));
        offset += bytes.size;
    }
    return offset;
}

/* Takes the `end` of read_pattern. */
static inline void check_reset(const coax_stream *stream, int end) {
    CHECK_EQ(-ECONNRESET, end ? end : hidden_error(coax_descriptor(stream)));
}

/* The stream must hold the pattern from `offset` to `size`, and then end. */
static inline co_async void expect_pattern(coax_stream *stream, size_t offset, size_t size) {
    int end;
    CHECK_EQ(size, co_await read_pattern(stream, offset, &end));
    CHECK_EQ(0, end);
}

static inline co_async void send_pattern(coax_stream *stream, size_t size) {
    CHECK_EQ(0, co_await coax_write(stream, pattern(), size));
    CHECK_EQ(0, co_await coax_shutdown(stream));
}

#ifndef _WIN32
/* Returns a file that holds the start of the pattern. */
static inline int pattern_file(size_t size) {
    char path[] = "/tmp/coax-test-XXXXXX";
    int file = mkstemp(path);
    CHECK_EQ(0, unlink(path));
    CHECK_EQ(size, pwrite(file, pattern(), size, 0));
    return file;
}
#endif

static inline co_async void say(coax_stream *stream, const char *text) {
    CHECK_EQ(0, co_await coax_write(stream, text, strlen(text)));
}

static inline co_async void hear(coax_stream *stream, const char *text) {
    char heard[256] = "";
    CHECK_EQ(0, co_await coax_read_exactly(stream, heard, strlen(text)));
    CHECK_TEXT(text, heard);
}

static inline bool holds(coax_view view, const char *text) {
    return view.size == strlen(text) && memcmp(view.data, text, view.size) == 0;
}

static inline co_async ptrdiff_t read_byte(coax_stream *stream) {
    char byte;
    return co_await coax_read(stream, &byte, 1);
}

/* Time */

/* Gives the loop several turns, even if the process stalls through one of them. */
static inline co_async void settle(void) {
    for (int turn = 0; turn < 5; turn++) CHECK_EQ(0, co_await coax_sleep(2 * MS));
}

/* Times out a write of more than the peer takes, once part of it has arrived. */
static inline co_async void break_write_side(struct pair pair) {
    int written;
    co_scope {
        written = co_spawn coax_write(pair.near, pattern(), TOO_MUCH);
        CHECK_EQ(1, co_await coax_peek(pair.far, &(coax_view){0}, 1));
        coax_set_deadline(co_this_scope, 0);
    }
    CHECK_EQ(-ETIMEDOUT, written);
}

/* A loop that spins uses all the time it is given; one that sleeps, next to none, once its other
 * tasks have got as far as they can. */
static inline co_async void check_loop_is_idle(void) {
    co_await settle();
    for (int attempt = 0;; attempt++) {
        int64_t start = cpu_time();
        CHECK_EQ(0, co_await coax_sleep(200 * MS));
        if (cpu_time() - start < 30 * MS) return;
        CHECK(attempt < 25);
    }
}

#endif
