/* When written bytes reach the kernel. The peer here is a bare descriptor, so that looking at it
 * does not give the loop a turn. */
#include "support.h"

static int ends[2];

static int arrived(int descriptor) {
    char bytes[256];
    ssize_t size = recv(descriptor, bytes, sizeof bytes, MSG_DONTWAIT);
    return size < 0 ? 0 : (int)size;
}

static coax_stream *asked(const char *requests) {
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    CHECK_EQ(strlen(requests), write(ends[1], requests, strlen(requests)));
    return adopted(ends[0]);
}

static co_async void held_while_input_is_buffered(void) {
    coax_stream *stream = asked("abc");
    co_await hear(stream, "a");
    co_await say(stream, "1");
    co_await hear(stream, "b");
    co_await say(stream, "2");
    CHECK_EQ(0, arrived(ends[1]));
    CHECK_EQ(2, coax_unsent(stream));
    co_await hear(stream, "c");
    co_await say(stream, "3");
    CHECK_EQ(3, arrived(ends[1]));
    CHECK_EQ(0, coax_unsent(stream));
    CHECK_EQ(0, co_await coax_close(stream));
    close(ends[1]);
}

static co_async void held_until_turn_flush_or_close(void) {
    coax_stream *stream = asked("ab");
    co_await hear(stream, "a");
    co_await say(stream, "1");
    co_await settle();
    CHECK_EQ(1, arrived(ends[1]));
    co_await say(stream, "2");
    CHECK_EQ(0, co_await coax_flush(stream));
    CHECK_EQ(1, arrived(ends[1]));
    co_await say(stream, "3");
    while (!arrived(ends[1])) co_await coax_reschedule();
    co_await say(stream, "4");
    CHECK_EQ(0, co_await coax_close(stream));
    CHECK_EQ(1, arrived(ends[1]));
    close(ends[1]);
}

static co_async void answer_once(void) {
    coax_stream *stream = asked("a");
    int peer = ends[1];
    co_await hear(stream, "a");
    co_await say(stream, "1");
    CHECK_EQ(1, arrived(peer));
    CHECK_EQ(0, co_await coax_close(stream));
    close(peer);
}

static co_async void batched_replies_are_out_on_return(void) {
    co_scope {
        for (int i = 0; i < 50; i++) co_spawn answer_once();
    }
}

static coax_stream *left_open;

/* At the exit, some bytes wait for the slow peer, and some for the flush to end. */
static co_async void write_and_exit(void) {
    left_open = adopted(ends[0]);
    co_await hear(left_open, "a");
    for (size_t done = 0; done < MIB / 2; done += KIB)
        CHECK_EQ(0, co_await coax_write(left_open, pattern() + done, KIB));
    CHECK_EQ(0, coax_send(left_open, pattern() + MIB / 2, MIB / 2 - 3));
    co_scope {
        co_spawn coax_flush(left_open);
        CHECK_EQ(0, coax_send(left_open, pattern() + MIB - 3, 3));
        exit(0);
    }
}

static void output_survives_exit(void) {
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    CHECK_EQ(2, write(ends[1], "ab", 2));
    pid_t child = fork();
    if (child == 0) RUN(write_and_exit());
    close(ends[0]);
    char bytes[32 * KIB];
    size_t done = 0;
    for (ssize_t size; (size = read(ends[1], bytes, sizeof bytes)) > 0; done += (size_t)size) {
        CHECK(is_pattern(bytes, done, (size_t)size));
        usleep(1000);
    }
    int status;
    CHECK_EQ(child, waitpid(child, &status, 0));
    if (WEXITSTATUS(status) == 77) exit(77);
    CHECK_EQ(MIB, done);
    close(ends[1]);
}

static void do_nothing(void) {}

static co_async void forked_child_leaves_output_alone(void) {
    coax_stream *stream = asked("ab");
    co_await hear(stream, "a");
    co_await say(stream, "1");
    CHECK_EQ(0, in_child(do_nothing));
    CHECK_EQ(0, arrived(ends[1]));
    CHECK_EQ(1, write(ends[1], "c", 1));
    co_await hear(stream, "bc");
    CHECK_EQ(0, co_await coax_close(stream));
    CHECK_EQ(1, arrived(ends[1]));
    close(ends[1]);
}

int main(void) {
    output_survives_exit();
    RUN(held_while_input_is_buffered());
    RUN(held_until_turn_flush_or_close());
    RUN(batched_replies_are_out_on_return());
    RUN(forked_child_leaves_output_alone());
}
