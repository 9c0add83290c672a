/* A TLS stream passes the checks of any other, and those of what only TLS can get wrong. */
#include "support.h"

#include "io/sweep-streams.h"
#include "io/transfer.h"
#include "io/views.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

static co_async void cut_is_not_an_end(bool in_a_record) {
    struct pair pair = co_await open_secure_pair();
    co_await say(pair.near, "no line ending");
    if (in_a_record) CHECK_EQ(6, write(coax_descriptor(pair.near), "\x17\3\3\0\x40x", 6));
    CHECK_EQ(0, shutdown(coax_descriptor(pair.near), SHUT_WR));
    coax_view line;
    CHECK_EQ(-COAX_ETLS_TRUNCATED, co_await coax_read_line(pair.far, &line));
    co_await hear(pair.far, "no line ending");
    CHECK_EQ(-COAX_ETLS_TRUNCATED, co_await read_byte(pair.far));
    co_await close_pair(pair);
}

static co_async void broken_write_is_not_an_end(void) {
    struct pair pair = co_await open_secure_pair();
    narrow(pair);
    co_await break_write_side(pair);
    CHECK_EQ(-EPIPE, co_await coax_close(pair.near));
    int end;
    CHECK(co_await read_pattern(pair.far, 0, &end) < TOO_MUCH);
    CHECK_EQ(-ECONNRESET, end);
    co_await coax_close(pair.far);
}

static co_async void altered_record(void) {
    static const char record[5 + 32] = "\x17\3\3\0\x20";
    struct pair pair = co_await open_secure_pair();
    co_await say(pair.near, "good");
    CHECK_EQ(sizeof record, write(coax_descriptor(pair.near), record, sizeof record));
    co_await hear(pair.far, "good");
    CHECK_EQ(-COAX_ETLS_CORRUPT, co_await read_byte(pair.far));
    CHECK_EQ(-COAX_ETLS_CORRUPT, co_await coax_write(pair.far, "x", 1));
    CHECK_EQ(-COAX_ETLS_CORRUPT, co_await read_byte(pair.near));
    CHECK_EQ(0, ERR_peek_error());
    co_await close_pair(pair);
}

static co_async void send_and_close(coax_stream *stream, size_t size) {
    CHECK_EQ(0, coax_set_option(stream, COAX_CLOSE_TIMEOUT, COAX_NEVER));
    CHECK_EQ(0, co_await coax_tls_start_client(stream, "localhost", client));
    CHECK_EQ(0, co_await coax_write(stream, pattern(), size));
    CHECK_EQ(0, co_await coax_close(stream));
}

static co_async void pass_on(coax_stream *to, coax_stream *from, size_t size_max) {
    char bytes[4 * KIB];
    ptrdiff_t size = co_await coax_read(from, bytes, size_max);
    CHECK(size > 0);
    CHECK_EQ(0, co_await coax_write(to, bytes, (size_t)size));
}

/* The server is behind a relay, so that its tickets leave only when the client has had time to send
 * and close, and before most of the data has been read. */
static co_async void close_without_reading(size_t size) {
    struct pair pair = co_await open_bare_pair(TCP);
    struct pair relay = co_await open_bare_pair(UNIX);
    CHECK_EQ(0, coax_set_option(pair.far, COAX_KERNEL_RECEIVE_BUFFER, 32 * KIB));
    int accepted;
    co_scope {
        co_spawn send_and_close(pair.near, size);
        co_spawn coax_copy(pair.far, relay.near);
        accepted = co_spawn coax_tls_start_server(relay.far, server);
        co_await pass_on(relay.near, pair.far, 4 * KIB); /* the client's hello */
        CHECK_EQ(0, co_await coax_sleep(100 * MS));
        co_await pass_on(relay.near, pair.far, KIB); /* its Finished */
        CHECK_EQ(0, co_await coax_sleep(50 * MS));
        co_spawn coax_copy(relay.near, pair.far);
        CHECK_EQ(0, co_await coax_flush(relay.far)); /* waits for the handshake */
        co_await expect_pattern(relay.far, 0, size);
        CHECK_EQ(0, co_await coax_close(relay.far));
    }
    CHECK_EQ(0, accepted);
    co_await close_pair((struct pair){pair.far, relay.near});
}

static co_async void close_does_not_wait_for_a_silent_peer(void) {
    struct pair pair = co_await open_secure_pair();
    CHECK_EQ(0, coax_set_option(pair.near, COAX_CLOSE_TIMEOUT, COAX_NEVER));
    co_await say(pair.near, "last");
    ptrdiff_t read;
    co_scope {
        read = co_spawn read_byte(pair.near);
        CHECK_EQ(0, co_await coax_close(pair.near));
    }
    CHECK_EQ(-EBADF, read);
    co_await hear(pair.far, "last");
    CHECK_EQ(0, co_await read_byte(pair.far));
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static co_async void close_gives_up_on_a_stalled_peer(void) {
    struct pair pair = co_await open_secure_pair();
    narrow(pair);
    CHECK_EQ(0, coax_send(pair.near, pattern(), MIB));
    CHECK_EQ(0, coax_set_option(pair.near, COAX_CLOSE_TIMEOUT, 30 * MS));
    CHECK_EQ(-ETIMEDOUT, co_await coax_close(pair.near));
    int end;
    CHECK(co_await read_pattern(pair.far, 0, &end) < MIB);
    CHECK_EQ(-ECONNRESET, end);
    co_await coax_close(pair.far);
}

static co_async void no_sigpipe(size_t size) {
    struct pair pair = co_await open_secure_pair();
    CHECK_EQ(0, co_await coax_close(pair.far));
    int error;
    while (!(error = co_await coax_write(pair.near, pattern(), size))) continue;
    CHECK(error == -EPIPE || error == -ECONNRESET);
    CHECK_EQ(error, co_await coax_close(pair.near));
}

/* Nothing follows the message, so bytes that wait inside OpenSSL would never be noticed. */
static co_async void nothing_stays_buffered(void) {
    static char bytes[8 * KIB];
    struct pair pair = co_await open_secure_pair();
    for (size_t size = 8 * KIB - 2; size < 80 * KIB; size += size % 8 == 2 ? 8 * KIB - 4 : 1) {
        size_t capacity = size == 16 * KIB ? 1 : sizeof bytes;
        CHECK_EQ(0, coax_send(pair.near, pattern(), size));
        for (size_t done = 0, more; done < size; done += more) {
            more = (size_t) co_await coax_read(pair.far, bytes, capacity);
            CHECK(more <= capacity && is_pattern(bytes, done, more));
        }
    }
    co_await close_pair(pair);
}

/* Part of a record has OpenSSL ask for more, which is when a stale error would be mistaken. */
static co_async void stale_errors_are_not_ours(void) {
    struct pair pair = co_await open_secure_pair();
    CHECK_EQ(3, write(coax_descriptor(pair.near), "\x17\3\3", 3));
    ERR_raise(ERR_LIB_SSL, SSL_R_BAD_LENGTH);
    co_timeout (30 * MS) { CHECK_EQ(-ETIMEDOUT, co_await read_byte(pair.far)); }
    co_await close_pair(pair);
}

static uint64_t bytes_sent(const coax_stream *stream) {
    return BIO_number_written(SSL_get_wbio(coax_tls_native(stream)));
}

static co_async void pipelined_replies_share_a_record(void) {
    struct pair pair = co_await open_secure_pair();
    uint64_t before = bytes_sent(pair.near);
    co_await say(pair.near, "abc");
    uint64_t record_size = bytes_sent(pair.near) - before;
    before = bytes_sent(pair.far);
    for (int i = 0; i < 3; i++) {
        CHECK_EQ(1, co_await read_byte(pair.far));
        co_await say(pair.far, "r");
    }
    CHECK_EQ(record_size, bytes_sent(pair.far) - before);
    co_await hear(pair.near, "rrr");
    co_await close_pair(pair);
}

static co_async void key_update(void) {
    struct pair pair = co_await open_secure_pair();
    CHECK_EQ(1, SSL_key_update(coax_tls_native(pair.near), SSL_KEY_UPDATE_REQUESTED));
    co_await say(pair.near, "new");
    co_await hear(pair.far, "new");
    co_await say(pair.far, "keys");
    co_await hear(pair.near, "keys");
    co_await close_pair(pair);
}

static co_async void tls_within_tls(void) {
    struct pair pair = co_await open_secure_pair();
    co_await secure(pair);
    co_scope {
        co_spawn send_pattern(pair.near, MIB);
        co_await expect_pattern(pair.far, 0, MIB);
    }
    co_await close_pair(pair);
}

static co_async int answer_pings(coax_stream *peer, void *config) {
    co_try co_await coax_tls_start_server(peer, config);
    while (co_try co_await coax_await_request(peer)) {
        co_await hear(peer, "ping");
        co_await say(peer, "ping");
    }
    return 0;
}

static co_async void idle_client_does_not_delay_a_shutdown(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    coax_server_options options = {.data = server, .grace_ns = COAX_NEVER};
    co_scope {
        co_spawn coax_serve(listener, answer_pings, &options);
        coax_stream *stream;
        CHECK_EQ(0, co_await coax_tls_connect(&stream, address.text, client));
        co_await exchange(stream);
        coax_listener_close(listener);
        CHECK_EQ(0, co_await read_byte(stream));
        CHECK_EQ(0, co_await coax_close(stream));
    }
}

static coax_event may_answer;

static co_async int answer_late(coax_stream *peer, void *config) {
    co_try co_await coax_tls_start_server(peer, config);
    co_await say(peer, "wait");
    co_try co_await coax_event_wait(&may_answer);
    CHECK_EQ(1, co_await coax_await_request(peer));
    co_await hear(peer, "ping");
    co_await say(peer, "ping");
    CHECK_EQ(0, co_await coax_await_request(peer));
    return 0;
}

static co_async void unread_request_is_answered_in_a_shutdown(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    coax_server_options options = {.data = server, .grace_ns = COAX_NEVER};
    co_scope {
        co_spawn coax_serve(listener, answer_late, &options);
        coax_stream *stream;
        CHECK_EQ(0, co_await coax_tls_connect(&stream, address.text, client));
        co_await say(stream, "ping");
        CHECK_EQ(0, co_await coax_flush(stream));
        co_await hear(stream, "wait");
        coax_listener_close(listener);
        co_await settle();
        coax_event_set(&may_answer);
        co_await hear(stream, "ping");
        CHECK_EQ(0, co_await read_byte(stream));
        CHECK_EQ(0, co_await coax_close(stream));
    }
}

static int ends[2];

static co_async void send_and_exit(void) {
    static coax_stream *left_open;
    co_await load_configs();
    left_open = adopted(ends[0]);
    CHECK_EQ(0, co_await coax_tls_start_server(left_open, server));
    CHECK_EQ(0, coax_send(left_open, pattern(), MIB));
    exit(0);
}

static co_async void read_what_was_left(pid_t child) {
    coax_stream *stream = adopted(dup(ends[1]));
    CHECK_EQ(0, co_await coax_tls_start_client(stream, "localhost", client));
    int end, status;
    CHECK_EQ(MIB, co_await read_pattern(stream, 0, &end));
    CHECK_EQ(-COAX_ETLS_TRUNCATED, end);
    CHECK_EQ(child, waitpid(child, &status, 0));
    CHECK_EQ(0, status);
    co_await coax_close(stream);
}

static pid_t start_exiting_server(void) {
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    pid_t child = fork();
    if (child == 0) RUN(send_and_exit());
    close(ends[0]);
    return child;
}

static void sweep_streams(void) {
    prepare_sweeps(96 * KIB);
    read_once = by_read_exactly;
    RUN(sweep_cancellation(reading));
    write_all = by_small_writes;
    RUN(sweep_cancellation(writing));
    write_all = by_one_write;
    RUN(sweep_cancellation(writing));
    write_all = by_flushing;
    RUN(sweep_cancellation(writing));
    RUN(sweep_cancellation(closing));
    RUN(sweep_cancellation(replying));
}

int main(void) {
    signal(SIGPIPE, SIG_DFL);
    pid_t child = start_exiting_server();
    RUN(load_configs());
    RUN(read_what_was_left(child));
    RUN(cut_is_not_an_end(false));
    RUN(cut_is_not_an_end(true));
    RUN(broken_write_is_not_an_end());
    RUN(altered_record());
    RUN(close_without_reading(100));
    RUN(close_without_reading(MIB));
    RUN(close_does_not_wait_for_a_silent_peer());
    RUN(close_gives_up_on_a_stalled_peer());
    RUN(no_sigpipe(1));
    RUN(no_sigpipe(MIB));
    RUN(nothing_stays_buffered());
    RUN(stale_errors_are_not_ours());
    RUN(pipelined_replies_share_a_record());
    RUN(key_update());
    RUN(tls_within_tls());
    RUN(idle_client_does_not_delay_a_shutdown());
    RUN(unread_request_is_answered_in_a_shutdown());
    add_layers = secure;
    check_transfers(TCP);
    check_views();
    sweep_streams();
    free_configs();
}
