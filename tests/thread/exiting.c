/* Output that a stream has accepted arrives, whichever thread ends the process. */
#include "check.h"

#include <coax.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIECES = 1000, PIECE_SIZE = 10 };
static char path[] = "/tmp/coax-exiting-XXXXXX";
static coax_stream *out; /* static, since it is never closed */

static co_async void write_pieces(void) {
    CHECK_EQ(0, co_await coax_file_open_stream(&out, path, O_WRONLY | O_TRUNC, 0));
    for (int i = 0; i < PIECES; i++)
        CHECK_EQ(0, co_await coax_write(out, "123456789\n", PIECE_SIZE));
}

static co_async void exit_in_offload(void) {
    co_await write_pieces();
    co_offload
        exit(0);
}

static co_async void exit_beside_another_loop(void) {
    static coax_loops *loops;
    CHECK_EQ(0, coax_loops_start(&loops, 1));
    CHECK_EQ(0, co_await coax_run_on(loops, 0, co_task(write_pieces())));
    exit(0);
}

static long bytes_left_by(co_async void (*program)(void)) {
    pid_t child = fork();
    if (!child) _exit(coax_run(co_task(program())) + 1);
    int status;
    CHECK_EQ(child, waitpid(child, &status, 0));
    CHECK_EQ(0, status);
    struct stat file;
    CHECK_EQ(0, stat(path, &file));
    return file.st_size;
}

/* A loop has half a second to answer an exit, so a run that stalled for so long proves nothing. */
static void check_arrives(co_async void (*program)(void)) {
    for (int attempt = 0;; attempt++) {
        int64_t start = coax_now();
        if (bytes_left_by(program) == (long)PIECES * PIECE_SIZE) return;
        CHECK(coax_now() - start >= COAX_SECOND / 2 && attempt < 5);
    }
}

int main(void) {
    CHECK_EQ(0, close(mkstemp(path)));
    check_arrives(exit_in_offload);
    check_arrives(exit_beside_another_loop);
    CHECK_EQ(0, unlink(path));
}
