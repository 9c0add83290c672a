/* Terminals, files and the standard descriptors as streams. */
#include "support.h"

static int open_terminal(int *terminal) {
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0) exit(77);
    CHECK_EQ(0, unlockpt(master));
    *terminal = open(ptsname(master), O_RDWR | O_NOCTTY);
    return master;
}

static co_async void terminal(void) {
    int descriptor;
    coax_stream *keyboard = adopted(open_terminal(&descriptor));
    coax_stream *program = adopted(descriptor);
    co_scope {
        co_spawn hear(program, "typed\n");
        co_await settle();
        co_await say(keyboard, "typed\n");
    }
    co_await hear(keyboard, "typed\r\n");
    co_await say(keyboard, "\4");
    CHECK_EQ(0, co_await read_byte(program));
    co_await say(program, "bye");
    CHECK_EQ(0, co_await coax_close(program));
    co_await hear(keyboard, "bye");
    CHECK_EQ(0, co_await read_byte(keyboard));
    CHECK_EQ(0, co_await coax_close(keyboard));
}

static co_async void standard_input(int descriptor, int writer) {
    int earlier = dup(STDIN_FILENO);
    CHECK_EQ(STDIN_FILENO, dup2(descriptor, STDIN_FILENO));
    coax_stream *input = adopted(STDIN_FILENO);
    CHECK(!(fcntl(STDIN_FILENO, F_GETFL) & O_NONBLOCK));
    co_timeout (5 * MS) { CHECK_EQ(-ETIMEDOUT, co_await read_byte(input)); }
    CHECK_EQ(5, write(writer, "line\n", 5));
    co_await hear(input, "line\n");
    CHECK_EQ(0, co_await coax_close(input));
    CHECK(fcntl(STDIN_FILENO, F_GETFD) >= 0);
    dup2(earlier, STDIN_FILENO);
    close(earlier);
}

static co_async void sendfile_to_a_blocking_socket(int descriptor, int peer) {
    int file = pattern_file(MIB);
    CHECK_EQ(STDIN_FILENO, dup2(descriptor, STDIN_FILENO));
    struct pair pair = {adopted(STDIN_FILENO), adopted(dup(peer))};
    co_scope {
        co_spawn expect_pattern(pair.far, 0, MIB);
        CHECK_EQ(0, co_await coax_sendfile(pair.near, file, 0, MIB));
        CHECK_EQ(0, co_await coax_shutdown(pair.near));
    }
    co_await close_pair(pair);
    close(file);
}

static co_async void files(void) {
    int source = pattern_file(MIB);
    int sink = pattern_file(0);
    CHECK_EQ(0, fcntl(sink, F_SETFL, O_APPEND)); /* which sendfile refuses */
    struct pair copy = {adopted(dup(source)), adopted(dup(sink))};
    CHECK_EQ(0, co_await coax_sendfile(copy.far, source, 0, 50000));
    CHECK_EQ(50000, lseek(source, 50000, SEEK_SET));
    CHECK_EQ(MIB - 50000, co_await coax_copy(copy.far, copy.near));
    co_await close_pair(copy);
    CHECK_EQ(0, lseek(sink, 0, SEEK_SET));
    coax_stream *result = adopted(sink);
    co_await expect_pattern(result, 0, MIB);
    CHECK_EQ(0, co_await coax_close(result));
    close(source);
}

int main(void) {
    RUN(terminal());
    int ends[2];
    CHECK_EQ(0, pipe(ends));
    RUN(standard_input(ends[0], ends[1]));
    ends[1] = open_terminal(&ends[0]);
    RUN(standard_input(ends[0], ends[1]));
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    RUN(standard_input(ends[0], ends[1]));
    RUN(sendfile_to_a_blocking_socket(ends[0], ends[1]));
    RUN(files());
}
