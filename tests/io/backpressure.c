/* A fast peer or a busy task cannot take memory, buffers or the loop from the others. */
#include "io/stream/stream.h"
#include "support.h"

enum { CROWD = 300 };

/* Writes until the kernel takes no more, even after the loop has had time to read ahead. */
static co_async size_t flood(coax_stream *stream, size_t piece) {
    size_t done = 0;
    for (int refusals = 0; refusals < 5;) {
        CHECK(done + piece <= TOO_MUCH);
        ssize_t size = send(coax_descriptor(stream), pattern() + done, piece, 0);
        if (size > 0) done += (size_t)size;
        refusals = size > 0 ? 0 : refusals + 1;
        if (size < 0 || done / piece % 8 == 0) co_await coax_sleep(size > 0 ? 1 : 2 * MS);
    }
    return done;
}

static co_async void fast_peer_is_held_back(size_t piece) {
    struct pair pair = co_await open_pair(TCP);
    struct pair other = co_await open_pair(TCP);
    narrow(pair);
    co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await read_byte(pair.far)); }
    size_t size = co_await flood(pair.near, piece);
    CHECK(coax__total_size(pair.far->input) <= COAX__SCRATCH_SIZE);
    co_await check_loop_is_idle();
    co_await say(other.near, "unharmed");
    co_await hear(other.far, "unharmed");
    CHECK_EQ(0, co_await coax_shutdown(pair.near));
    co_await expect_pattern(pair.far, 0, size);
    CHECK(!pair.far->input);
    co_await close_pair(pair);
    co_await close_pair(other);
}

#ifndef _WIN32
static co_async void read_slowly(coax_stream *stream, size_t size) {
    coax_view bytes;
    CHECK_EQ(1, co_await coax_read_view(stream, &bytes, 10));
    co_await settle();
    CHECK(is_pattern(bytes.data, 0, 10));
    co_await expect_pattern(stream, 10, size);
}

/* Far more arrives in one turn than the buffers that io_uring shares can hold. */
static co_async void crowd_exhausts_shared_buffers(void) {
    static struct pair pairs[CROWD];
    size_t size = 150 * KIB;
    for (int i = 0; i < CROWD; i++) pairs[i] = co_await open_pair(UNIX);
    co_scope {
        for (int i = 0; i < CROWD; i++) co_spawn read_slowly(pairs[i].far, size);
        co_await settle();
        for (int i = 0; i < CROWD; i++) {
            CHECK_EQ(size, send(coax_descriptor(pairs[i].near), pattern(), size, 0));
            CHECK_EQ(0, shutdown(coax_descriptor(pairs[i].near), SHUT_WR));
        }
    }
    for (int i = 0; i < CROWD; i++) co_await close_pair(pairs[i]);
}
#endif

static co_async void idle_stream_owns_nothing(void) {
    struct pair pair = co_await open_pair(TCP);
    coax_view body;
    co_scope {
        co_spawn coax_write_frame(pair.near, pattern(), MIB);
        CHECK_EQ(1, co_await coax_read_frame(pair.far, &body));
    }
    co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_read_frame(pair.far, &body)); }
    CHECK(!pair.near->input && !pair.near->extra);
    CHECK(!pair.far->input && !pair.far->extra);

    CHECK_EQ(0, co_await coax_write(pair.near, "\0\x10\0\0x", 5));
    while (!pair.far->input)
        co_timeout (10 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_read_frame(pair.far, &body)); }
    CHECK(pair.far->input->capacity < KIB); /* announcing 1 MiB reserves nothing */
    co_await close_pair(pair);
}

#ifndef _WIN32
static co_async void never_waits(void) {
    coax_stream *zeroes = adopted(open("/dev/zero", O_RDWR));
    CHECK_EQ(-ECANCELED, co_await coax_copy(zeroes, zeroes));
    co_await close_now(zeroes);
}

static co_async void busy_task_starves_nobody(void) {
    struct pair pair = co_await open_pair(TCP);
    co_scope {
        co_spawn never_waits();
        for (int i = 0; i < 10; i++) {
            co_await say(pair.near, "ping");
            co_await hear(pair.far, "ping");
            CHECK_EQ(0, co_await coax_sleep(MS));
        }
        coax_cancel(co_this_scope);
    }
    co_await close_pair(pair);
}
#endif

int main(void) {
    RUN(fast_peer_is_held_back(500));
    RUN(fast_peer_is_held_back(64 * KIB));
    RUN(idle_stream_owns_nothing());
#ifndef _WIN32
    RUN(crowd_exhausts_shared_buffers());
    RUN(busy_task_starves_nobody());
#endif
}
