/* coax_send: whole messages from many tasks, and what happens to a slow peer. */
#include "support.h"

enum { SENDERS = 8, MESSAGES = 500, MESSAGE_SIZE = 1000 };

static co_async void send_numbered(coax_stream *stream, int sender) {
    for (int i = 0; i < MESSAGES; i++) {
        char line[32];
        CHECK_EQ(0, coax_send(stream, line, (size_t)sprintf(line, "%d %d\n", sender, i)));
        if (i % 7 == sender) CHECK_EQ(0, co_await coax_sleep(1));
    }
}

static co_async void write_long_lines(coax_stream *stream) {
    static char line[300000];
    memset(line, 'x', sizeof line - 1);
    line[sizeof line - 1] = '\n';
    for (int i = 0; i < 10; i++) CHECK_EQ(0, co_await coax_write(stream, line, sizeof line));
}

static co_async void send_all(coax_stream *stream) {
    co_scope {
        co_spawn write_long_lines(stream);
        for (int sender = 0; sender < SENDERS; sender++) co_spawn send_numbered(stream, sender);
    }
    CHECK_EQ(0, co_await coax_close(stream));
}

static co_async void whole_and_in_order(void) {
    struct pair pair = co_await open_pair(TCP);
    narrow(pair);
    long next[SENDERS] = {0};
    co_scope {
        co_spawn send_all(pair.near);
        coax_view line;
        while (co_await coax_read_line(pair.far, &line) > 0) {
            if (line.data[0] == 'x') CHECK_EQ(299999, strspn(line.data, "x"));
            else CHECK_EQ(next[line.data[0] - '0']++, strtol(line.data + 2, NULL, 10));
        }
    }
    for (int sender = 0; sender < SENDERS; sender++) CHECK_EQ(MESSAGES, next[sender]);
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static size_t send_until_full(coax_stream *stream) {
    size_t done = 0;
    int result;
    while ((result = coax_send(stream, pattern() + done, MESSAGE_SIZE)) == 0) done += MESSAGE_SIZE;
    CHECK_EQ(-ENOBUFS, result);
    return done;
}

static co_async void slow_peer_is_disconnected(void) {
    struct pair pair = co_await open_pair(TCP);
    narrow(pair);
    ptrdiff_t read;
    co_scope {
        read = co_spawn read_byte(pair.near);
        size_t size = send_until_full(pair.near);
        CHECK(size > MIB - MESSAGE_SIZE && size < 2 * MIB);
    }
    CHECK_EQ(-ENOBUFS, read);
    CHECK_EQ(-ENOBUFS, coax_send(pair.near, "x", 1));
    CHECK_EQ(-ENOBUFS, co_await coax_close(pair.near));
    int end;
    co_await read_pattern(pair.far, 0, &end);
    check_reset(pair.far, end);
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static co_async void slow_peer_misses_messages(void) {
    struct pair pair = co_await open_pair(TCP);
    narrow(pair);
    CHECK_EQ(0, coax_set_option(pair.near, COAX_DROP_WHEN_FULL, 1));
    CHECK_EQ(0, coax_set_option(pair.near, COAX_SEND_LIMIT, 5000));
    CHECK_EQ(-EMSGSIZE, coax_send(pair.near, pattern(), 5001));
    size_t size = send_until_full(pair.near);
    CHECK(size > 5000);
    co_scope {
        co_spawn expect_pattern(pair.far, 0, size + 1);
        CHECK_EQ(0, co_await coax_flush(pair.near));
        CHECK_EQ(0, coax_send(pair.near, pattern() + size, 1));
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
        CHECK_EQ(-EPIPE, coax_send(pair.near, "x", 1));
    }
    co_await close_pair(pair);
}

static co_async void sent_during_shutdown_still_goes(void) {
    struct pair pair = co_await open_pair(TCP);
    narrow(pair);
    CHECK_EQ(0, coax_send(pair.near, pattern(), 900000));
    co_scope {
        co_spawn coax_shutdown(pair.near);
        CHECK_EQ(0, coax_send(pair.near, pattern() + 900000, 10));
        co_await expect_pattern(pair.far, 0, 900010);
    }
    co_await close_pair(pair);
}

int main(void) {
    RUN(whole_and_in_order());
    RUN(slow_peer_is_disconnected());
    RUN(slow_peer_misses_messages());
    RUN(sent_during_shutdown_still_goes());
}
