/* Closing: under waiters, with data left over, and after the peer has gone. */
#include "support.h"

static co_async void read_fails(coax_stream *stream) {
    CHECK_EQ(-EBADF, co_await read_byte(stream));
}

static co_async void write_fails(coax_stream *stream, size_t size) {
    CHECK_EQ(-EBADF, co_await coax_write(stream, pattern(), size));
}

static co_async void under_waiters(enum transport transport) {
    struct pair pair = co_await open_pair(transport);
    co_scope {
        co_spawn read_fails(pair.near);
        co_spawn write_fails(pair.near, TOO_MUCH);
        co_spawn write_fails(pair.near, 1);
        co_await settle();
        CHECK_EQ(-EPIPE, co_await coax_close(pair.near));
    }
    CHECK_EQ(0, co_await coax_close(pair.far));
}

#ifndef _WIN32
/* These never wait for the peer, so the close finds them giving the others a turn. */
static co_async void keep_writing(coax_stream *stream) {
    int result;
    while ((result = co_await coax_write(stream, "x", 1)) == 0) continue;
    CHECK_EQ(-EBADF, result);
}

static co_async void keep_reading(coax_stream *stream) {
    ptrdiff_t result;
    while ((result = co_await read_byte(stream)) == 1) continue;
    CHECK_EQ(-EBADF, result);
}

static co_async void under_busy_tasks(void) {
    coax_stream *zeroes = adopted(open("/dev/zero", O_RDWR));
    co_scope {
        co_spawn keep_writing(zeroes);
        co_spawn keep_reading(zeroes);
        CHECK_EQ(0, co_await coax_close(zeroes));
    }
}
#endif

/* Told only of the cancellation, a task might try the dead stream again. */
static co_async void after_a_cancellation(void) {
    struct pair pair = co_await open_pair(TCP);
    co_scope {
        co_spawn read_fails(pair.near);
        co_spawn write_fails(pair.near, TOO_MUCH);
        co_spawn write_fails(pair.near, 1);
        co_await settle();
        coax_cancel(co_this_scope);
        co_await close_pair(pair);
    }
}

static co_async void under_copies_from_silence(void) {
    struct pair silent = co_await open_pair(TCP);
    struct pair sink = co_await open_pair(TCP);
    int64_t copied[2];
    co_scope {
        copied[0] = co_spawn coax_copy(sink.near, silent.near);
        copied[1] = co_spawn coax_copy(sink.near, silent.far);
        co_await settle();
        co_await close_pair(sink);
    }
    CHECK(copied[0] == -EBADF && copied[1] == -EBADF);
    co_await say(silent.near, "still open");
    co_await hear(silent.far, "still open");
    co_await close_pair(silent);
}

static co_async void under_a_copy(bool closes_source) {
    struct pair source = co_await open_pair(TCP);
    struct pair sink = co_await open_pair(TCP);
    int written;
    int64_t copied;
    co_scope {
        written = co_spawn coax_write(source.near, pattern(), TOO_MUCH);
        copied = co_spawn coax_copy(sink.near, source.far);
        CHECK_EQ(1, co_await coax_peek(sink.far, &(coax_view){0}, 1));
        co_await coax_sleep(50 * MS);
        co_await close_now(closes_source ? source.far : sink.near);
        *(closes_source ? &source.far : &sink.near) = NULL;
        int end;
        co_timeout (100 * MS) { co_await read_pattern(sink.far, 0, &end); }
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(-EBADF, copied);
    CHECK(written <= 0);
    co_await close_pair(source);
    co_await close_pair(sink);
}

static co_async void accept_fails(coax_listener *listener) {
    coax_stream *peer;
    CHECK_EQ(-EBADF, co_await coax_accept(listener, &peer));
}

static co_async void listener_under_acceptors(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    co_scope {
        co_spawn accept_fails(listener);
        co_spawn accept_fails(listener);
        co_await settle();
        coax_listener_close(listener);
        CHECK_EQ(0, coax_listen(&listener, address.text));
        coax_listener_close(listener);
    }
}

#ifndef _WIN32
static co_async void replace_when_ready(coax_stream *own, coax_stream *other, int silent) {
    CHECK_EQ(1, co_await read_byte(own));
    int number = coax_descriptor(other);
    CHECK_EQ(0, co_await coax_close(other));
    coax_stream *successor = adopted(dup2(silent, number));
    co_timeout (20 * MS) { CHECK_EQ(-ETIMEDOUT, co_await read_byte(successor)); }
    CHECK_EQ(0, co_await coax_close(successor));
}

static co_async void number_reused_while_ready(void) {
    struct pair first = co_await open_pair(TCP);
    struct pair second = co_await open_pair(TCP);
    struct pair silent = co_await open_pair(TCP);
    co_scope {
        co_spawn replace_when_ready(first.far, second.far, coax_descriptor(silent.far));
        co_spawn read_fails(second.far);
        co_await settle();
        CHECK_EQ(1, write(coax_descriptor(first.near), "a", 1));
        CHECK_EQ(1, write(coax_descriptor(second.near), "b", 1));
    }
    second.far = NULL;
    co_await close_pair(first);
    co_await close_pair(second);
    co_await close_pair(silent);
}

static co_async void duplicate_outlives_the_stream(void) {
    struct pair pair = co_await open_pair(TCP);
    int duplicate = dup(coax_descriptor(pair.far));
    co_timeout (5 * MS) { CHECK_EQ(-ETIMEDOUT, co_await read_byte(pair.far)); }
    CHECK_EQ(0, co_await coax_close(pair.far));
    co_await say(pair.near, "x");
    co_await check_loop_is_idle();
    char byte;
    CHECK_EQ(1, read(duplicate, &byte, 1));
    close(duplicate);
    CHECK_EQ(0, co_await coax_close(pair.near));
}
#endif

/* Returns how much was written. Some of it is still in the stream. */
static co_async size_t fill_up(struct pair pair) {
    narrow(pair);
    size_t done = 0;
    /* A late acknowledgement makes room, so it takes two rounds without progress. */
    for (int still_rounds = 0; still_rounds < 2;) {
        size_t earlier = done;
        co_timeout (50 * MS) {
            while (co_await coax_write(pair.near, pattern() + done, 1000) == 0) done += 1000;
        }
        still_rounds = done == earlier && coax_unsent(pair.near) ? still_rounds + 1 : 0;
    }
    return done;
}

static co_async void waits_for_a_slow_peer_though_cancelled(void) {
    struct pair pair = co_await open_pair(TCP);
    co_await say(pair.far, "never read");
    size_t size = co_await fill_up(pair);
    int closed;
    co_scope {
        co_spawn expect_pattern(pair.far, 0, size);
        co_timeout (0) { closed = co_await coax_close(pair.near); }
    }
    CHECK_EQ(0, closed);
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static co_async void gives_up_on_a_stalled_peer(void) {
    struct pair pair = co_await open_pair(TCP);
    size_t size = co_await fill_up(pair);
    CHECK_EQ(0, coax_set_option(pair.near, COAX_CLOSE_TIMEOUT, 30 * MS));
    int64_t start = coax_now();
    CHECK_EQ(-ETIMEDOUT, co_await coax_close(pair.near));
    CHECK(coax_now() - start >= 30 * MS);
    int end;
    CHECK(co_await read_pattern(pair.far, 0, &end) < size);
    check_reset(pair.far, end);
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static co_async void late_error_surfaces(void) {
    struct pair pair = co_await open_pair(TCP);
    co_await fill_up(pair);
    co_await reset(pair.far);
    CHECK_EQ(-ECONNRESET, co_await coax_flush(pair.near));
    CHECK_EQ(-ECONNRESET, co_await coax_write(pair.near, "x", 1));
    CHECK_EQ(-ECONNRESET, co_await read_byte(pair.near));
    CHECK_EQ(-ECONNRESET, co_await coax_close(pair.near));
}

#ifndef _WIN32
static co_async void no_sigpipe(enum transport transport, size_t size, bool from_file) {
    struct pair pair = co_await open_pair(transport);
    int file = pattern_file(size);
    CHECK_EQ(0, co_await coax_close(pair.far));
    int error = 0;
    while (!error)
        error = from_file ? co_await coax_sendfile(pair.near, file, 0, size)
                          : co_await coax_write(pair.near, pattern(), size);
    CHECK(error == -EPIPE || error == -ECONNRESET);
    co_await coax_close(pair.near);
    close(file);
}
#endif

int main(void) {
    RUN(under_waiters(TCP));
    RUN(after_a_cancellation());
    RUN(under_copies_from_silence());
    RUN(under_a_copy(true));
    RUN(under_a_copy(false));
    RUN(listener_under_acceptors());
    RUN(waits_for_a_slow_peer_though_cancelled());
    RUN(gives_up_on_a_stalled_peer());
    RUN(late_error_surfaces());
#ifndef _WIN32
    RUN(under_waiters(UNIX));
    RUN(under_busy_tasks());
    RUN(number_reused_while_ready());
    RUN(duplicate_outlives_the_stream());
    signal(SIGPIPE, SIG_DFL);
    for (enum transport kind = TCP; kind < TRANSPORTS; kind++) {
        if (kind == TCP6) continue;
        RUN(no_sigpipe(kind, 1, false));
        RUN(no_sigpipe(kind, MIB, false));
        RUN(no_sigpipe(kind, MIB, true));
    }
#endif
}
