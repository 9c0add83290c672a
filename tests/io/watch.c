/* Waiting for descriptors that coax does not read or write. */
#include "support.h"

enum { BOTH = COAX_READABLE | COAX_WRITABLE };

static int ends[2];

static void open_sockets(void) {
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
}

static void close_ends(void) {
    close(ends[0]);
    close(ends[1]);
}

static void fill(void) {
    while (write(ends[0], pattern(), 4096) > 0) continue;
}

static void empty(void) {
    char bytes[4096];
    while (read(ends[1], bytes, sizeof bytes) > 0) continue;
}

static co_async void readiness_is_a_level(void) {
    open_sockets();
    coax_watch *watch;
    CHECK_EQ(0, coax_watch_open(&watch, ends[0]));
    CHECK_EQ(-EINVAL, co_await coax_watch_wait(watch, 0));
    CHECK_EQ(COAX_WRITABLE, co_await coax_watch_wait(watch, BOTH));
    co_timeout (5 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_watch_wait(watch, COAX_READABLE)); }
    CHECK_EQ(1, write(ends[1], "x", 1));
    for (int i = 0; i < 3; i++)
        CHECK_EQ(COAX_READABLE, co_await coax_watch_wait(watch, COAX_READABLE));
    co_await check_loop_is_idle();
    coax_watch_close(watch);
    close_ends();
}

static co_async void two_waiters(bool share_a_watch) {
    open_sockets();
    fill();
    coax_watch *watch;
    CHECK_EQ(0, coax_watch_open(&watch, ends[0]));
    int readable = 0;
    int writable = 0;
    co_scope {
        if (share_a_watch) {
            readable = co_spawn coax_watch_wait(watch, COAX_READABLE);
            writable = co_spawn coax_watch_wait(watch, COAX_WRITABLE);
        } else {
            readable = co_spawn coax_wait_descriptor(ends[0], COAX_READABLE);
            writable = co_spawn coax_wait_descriptor(ends[0], COAX_WRITABLE);
        }
        CHECK_EQ(1, write(ends[1], "x", 1));
        for (int i = 0; i < 1000 && !readable; i++) co_await settle();
        CHECK_EQ(0, writable);
        empty();
    }
    CHECK_EQ(COAX_READABLE, readable);
    CHECK_EQ(COAX_WRITABLE, writable);
    coax_watch_close(watch);
    close_ends();
}

static co_async void output_after_the_peer_has_finished(void) {
    open_sockets();
    fill();
    CHECK_EQ(0, shutdown(ends[1], SHUT_WR));
    int writable = 0;
    co_scope {
        writable = co_spawn coax_wait_descriptor(ends[0], COAX_WRITABLE);
        co_await check_loop_is_idle();
        CHECK_EQ(0, writable);
        empty();
    }
    CHECK_EQ(COAX_WRITABLE, writable);
    close_ends();
}

static co_async void closed_under_a_waiter(void) {
    open_sockets();
    coax_watch *watch;
    CHECK_EQ(0, coax_watch_open(&watch, ends[0]));
    int result;
    co_scope {
        result = co_spawn coax_watch_wait(watch, COAX_READABLE);
        co_await settle();
        coax_watch_close(watch);
    }
    CHECK_EQ(-EBADF, result);
    close_ends();
}

static co_async void odd_descriptors(void) {
    CHECK_EQ(0, pipe(ends));
    close(ends[1]);
    CHECK_EQ(COAX_READABLE, co_await coax_wait_descriptor(ends[0], COAX_READABLE));
    close(ends[0]);
    CHECK_EQ(-EBADF, co_await coax_wait_descriptor(ends[0], COAX_READABLE));
    int file = pattern_file(1);
    CHECK_EQ(COAX_READABLE, co_await coax_wait_descriptor(file, COAX_READABLE));
    close(file);
}

int main(void) {
    RUN(readiness_is_a_level());
    RUN(two_waiters(true));
    RUN(two_waiters(false));
    RUN(output_after_the_peer_has_finished());
    RUN(closed_under_a_waiter());
    RUN(odd_descriptors());
}
