/* What cancellation leaves behind. sweep-cancel.c tries every moment; these pin the outcomes. */
#include "runtime/loop.h"
#include "support.h"

static co_async void no_effect_in_a_cancelled_scope(void) {
    struct pair pair = co_await open_pair(TCP);
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    coax_stream *waiting;
    coax_stream *other;
    coax_view view;
    char byte;
    CHECK_EQ(0, co_await coax_connect(&waiting, address.text));
    co_await say(pair.near, "ab\n");
    co_await hear(pair.far, "a");
    co_scope {
        coax_cancel(co_this_scope);
        CHECK_EQ(-ECANCELED, co_await coax_read(pair.far, &byte, 1));
        CHECK_EQ(-ECANCELED, co_await coax_read_exactly(pair.far, &byte, 1));
        CHECK_EQ(-ECANCELED, co_await coax_read_some(pair.far, &view));
        CHECK_EQ(-ECANCELED, co_await coax_read_line(pair.far, &view));
        CHECK_EQ(-ECANCELED, co_await coax_copy(pair.far, pair.far));
        CHECK_EQ(-ECANCELED, co_await coax_write(pair.near, "x", 1));
        CHECK_EQ(-ECANCELED, co_await coax_flush(pair.near));
        CHECK_EQ(-ECANCELED, co_await coax_shutdown(pair.near));
        CHECK_EQ(-ECANCELED, co_await coax_accept(listener, &other));
        CHECK_EQ(-ECANCELED, co_await coax_connect(&other, address.text));
        CHECK(!other);
    }
    co_await say(pair.near, "c");
    co_await hear(pair.far, "b\nc");
    CHECK_EQ(0, co_await coax_accept(listener, &other));
    co_await close_pair((struct pair){waiting, other});
    co_timeout (10 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_accept(listener, &other)); }
    coax_listener_close(listener);
    co_await close_pair(pair);
}

static co_async void read_exactly_puts_back(size_t size) {
    static char bytes[MIB];
    struct pair pair = co_await open_pair(TCP);
    co_scope {
        co_spawn coax_write(pair.near, pattern(), size);
        co_timeout (50 * MS) {
            CHECK_EQ(-ETIMEDOUT, co_await coax_read_exactly(pair.far, bytes, size + 1));
        }
        memset(bytes, 0, size);
        CHECK_EQ(0, co_await coax_read_exactly(pair.far, bytes, size));
    }
    CHECK(is_pattern(bytes, 0, size));
    co_await close_pair(pair);
}

/* ASan cannot see the kernel write, so look at the bytes. */
static co_async void kernel_lets_go_of_the_buffer(void) {
    static char bytes[32 * KIB];
    struct pair pair = co_await open_pair(TCP);
    co_timeout (5 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_read(pair.far, bytes, sizeof bytes)); }
    memcpy(bytes, pattern(), sizeof bytes);
    co_await say(pair.near, "late");
    co_await settle();
    CHECK(is_pattern(bytes, 0, sizeof bytes));
    co_await hear(pair.far, "late");
    co_await close_pair(pair);
}

static co_async void long_write_breaks_the_write_side(void) {
    struct pair pair = co_await open_pair(TCP);
    co_await break_write_side(pair);
    CHECK_EQ(-EPIPE, co_await coax_write(pair.near, "x", 1));
    CHECK_EQ(-EPIPE, co_await coax_flush(pair.near));
    co_await say(pair.far, "still readable");
    co_await hear(pair.near, "still readable");
    CHECK_EQ(-EPIPE, co_await coax_close(pair.near));
    int end;
    CHECK(co_await read_pattern(pair.far, 0, &end) < TOO_MUCH);
    check_reset(pair.far, end);
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static co_async void small_write_is_all_or_nothing(void) {
    struct pair pair = co_await open_pair(TCP);
    narrow(pair);
    size_t done = 0;
    co_timeout (50 * MS) {
        while (co_await coax_write(pair.near, pattern() + done, 8 * KIB) == 0) done += 8 * KIB;
    }
    co_scope {
        co_spawn expect_pattern(pair.far, 0, done + 1);
        CHECK_EQ(0, co_await coax_write(pair.near, pattern() + done, 1));
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
    }
    co_await close_pair(pair);
}

#ifndef _WIN32
/* The last write had to wait. It is woken and cancelled at once, and the pipe takes half of it. */
static co_async void small_write_woken_and_cancelled(void) {
    struct pair pair = co_await open_pair(PIPE);
    CHECK(fcntl(coax_descriptor(pair.near), F_SETPIPE_SZ, 4 * KIB) > 0);
    size_t size = 72 * KIB;
    CHECK_EQ(0, coax_send(pair.near, pattern(), size));
    co_await settle();
    int result = 1;
    size_t received = 0;
    co_scope {
        result = co_spawn coax_write(pair.near, pattern() + size, 8 * KIB);
        struct coax__loop *loop = coax__this_loop();
        while (!loop->ready.head) {
            char bytes[4 * KIB];
            received += (size_t)read(coax_descriptor(pair.far), bytes, sizeof bytes);
            loop->driver->wait(loop->driver, coax_now() + 5 * MS);
        }
        char last[4 * KIB];
        received += (size_t)read(coax_descriptor(pair.far), last, sizeof last);
        coax_cancel(co_this_scope);
    }
    co_scope {
        co_spawn expect_pattern(pair.far, received, result ? size : size + 8 * KIB);
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
    }
    co_await close_pair(pair);
}
#endif

int main(void) {
    RUN(no_effect_in_a_cancelled_scope());
    RUN(read_exactly_puts_back(3));
    RUN(read_exactly_puts_back(300000));
    RUN(kernel_lets_go_of_the_buffer());
    RUN(long_write_breaks_the_write_side());
    RUN(small_write_is_all_or_nothing());
#ifndef _WIN32
    RUN(small_write_woken_and_cancelled());
#endif
}
