/* The child of a fork has its own I/O, blocking pool and workers, and leaves its parent's alone. */
#include "others-asleep.h"

#include <coax.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* TSan refuses to start a thread after a fork unless told otherwise. */
const char *tsan_options(void) __asm__("__tsan_default_options");
const char *tsan_options(void) { return "die_after_fork=0"; }

struct pair {
    coax_stream *near, *far;
};

static struct pair open_pair(void) {
    int ends[2];
    struct pair pair;
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    CHECK_EQ(0, coax_adopt(&pair.near, ends[0]));
    CHECK_EQ(0, coax_adopt(&pair.far, ends[1]));
    return pair;
}

static co_async void close_pair(struct pair pair) {
    CHECK_EQ(0, co_await coax_close(pair.near));
    CHECK_EQ(0, co_await coax_close(pair.far));
}

static co_async void receive(coax_stream *s) {
    char byte;
    CHECK_EQ(1, co_await coax_read(s, &byte, 1));
}

static co_async void exchange(struct pair pair) {
    co_scope {
        co_spawn receive(pair.far);
        co_await coax_sleep(COAX_MILLISECOND);
        CHECK_EQ(0, co_await coax_write(pair.near, "x", 1));
    }
}

static co_async void raise_flag(atomic_int *flag) { *flag = 1; }

static co_async void use_everything(void) {
    struct pair pair = open_pair();
    co_await exchange(pair);
    co_await close_pair(pair);
    atomic_int flag = 0;
    co_parallel {
        co_spawn raise_flag(&flag);
        while (!flag) usleep(100);
    }
    co_offload
        flag = 2;
    CHECK_EQ(2, flag);
}

static int status_of(pid_t child) {
    int status;
    CHECK_EQ(child, waitpid(child, &status, 0));
    return status;
}

enum way { EXITS, GOES_ON, USES_INHERITED_STREAM };

static co_async void fork_in_a_task(enum way way) {
    struct pair pair = open_pair();
    co_await exchange(pair);
    wait_until_other_threads_sleep();
    pid_t child = fork();
    if (!child && way == EXITS) exit(0);
    if (!child) {
        if (way == USES_INHERITED_STREAM) co_await exchange(pair);
        co_await use_everything();
        _exit(0);
    }
    int status;
    co_offload
        status = status_of(child);
    CHECK_EQ(way == USES_INHERITED_STREAM ? SIGABRT : 0,
             WIFSIGNALED(status) ? WTERMSIG(status) : status);
    co_await exchange(pair);
    co_await close_pair(pair);
}

int main(void) {
    CHECK_EQ(0, coax_set_workers(2));
    CHECK_EQ(0, coax_run(co_task(use_everything())));
    wait_until_other_threads_sleep();
    pid_t child = fork();
    CHECK_EQ(0, coax_run(co_task(use_everything())));
    if (!child) _exit(0);
    CHECK_EQ(0, status_of(child));
    for (enum way way = EXITS; way <= USES_INHERITED_STREAM; way++)
        CHECK_EQ(0, coax_run(co_task(fork_in_a_task(way))));
}
