/* Child processes. */
#include "support.h"

static coax_process *shell(const char *script, coax_process_options options) {
    coax_process *child;
    CHECK_EQ(0, coax_process_start(&child, (const char *[]){"sh", "-c", script, NULL}, &options));
    return child;
}

static co_async void finish(coax_process *child, int result) {
    CHECK_EQ(result, co_await coax_process_wait(child));
    CHECK_EQ(result, co_await coax_process_wait(child));
    CHECK_EQ(-ESRCH, coax_process_signal(child, SIGTERM));
    co_await coax_process_close(child);
    CHECK(waitpid(-1, NULL, WNOHANG) < 0);
}

static co_async void through_a_filter(void) {
    struct pair pipes;
    coax_process *child =
        shell("cat; exit 3", (coax_process_options){.input = &pipes.near, .output = &pipes.far});
    co_scope {
        co_spawn send_pattern(pipes.near, 2 * MIB);
        co_await expect_pattern(pipes.far, 0, 2 * MIB);
    }
    co_await close_pair(pipes);
    co_await finish(child, 3);
}

static co_async void surroundings(bool share_a_pipe) {
    coax_stream *output;
    coax_stream *errors = NULL;
    coax_process_options options = {.output = &output,
                                    .errors = share_a_pipe ? &output : &errors,
                                    .directory = "/dev",
                                    .environment = (const char *[]){"WORD=hi", NULL}};
    coax_process *child = shell("pwd; echo $WORD >&2", options);
    co_await hear(output, "/dev\n");
    co_await hear(share_a_pipe ? output : errors, "hi\n");
    CHECK_EQ(0, co_await read_byte(output));
    co_await close_pair((struct pair){output, errors});
    co_await finish(child, 0);
}

static co_async void signalled(void) {
    signal(SIGUSR1, SIG_IGN);
    coax_process *child = shell("exec sleep 30", (coax_process_options){0});
    co_timeout (5 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_process_wait(child)); }
    CHECK_EQ(0, coax_process_signal(child, SIGUSR1));
    co_await finish(child, 256 + SIGUSR1);
}

static co_async void close_ends_it(const char *script, int number) {
    coax_stream *output;
    coax_process *child = shell(script, (coax_process_options){.output = &output});
    int id = coax_process_id(child);
    co_await hear(output, "ready\n");
    int result;
    co_scope {
        result = co_spawn coax_process_wait(child);
        co_timeout (0) { co_await coax_process_close(child); }
    }
    CHECK_EQ(256 + number, result);
    CHECK(waitpid(id, NULL, WNOHANG) < 0);
    CHECK_EQ(0, co_await coax_close(output));
}

/* The pipe ends only when the grandchild, which would outlast the test, has gone. */
static co_async void close_ends_the_group(const char *script, bool leader_ends) {
    coax_stream *output;
    coax_process *child =
        shell(script, (coax_process_options){.output = &output, .own_group = true});
    co_await hear(output, "ready\n");
    if (leader_ends) CHECK_EQ(4, co_await coax_process_wait(child));
    CHECK_EQ(0, coax_process_signal(child, 0));
    co_await coax_process_close(child);
    CHECK(waitpid(-1, NULL, WNOHANG) < 0);
    CHECK_EQ(0, co_await read_byte(output));
    CHECK_EQ(0, co_await coax_close(output));
}

static co_async void cannot_start(void) {
    coax_process *child;
    coax_stream *output;
    coax_process_options options = {.output = &output};
    CHECK_EQ(-ENOENT, coax_process_start(&child, (const char *[]){"/no/such", NULL}, &options));
    CHECK(!child && !output);
    CHECK_EQ(-EINVAL, coax_process_start(&child, (const char *[]){NULL}, NULL));
    co_await coax_process_close(child);
}

int main(void) {
    RUN(through_a_filter());
    RUN(surroundings(false));
    RUN(surroundings(true));
    RUN(signalled());
    RUN(close_ends_it("echo ready; exec sleep 30", SIGTERM));
    RUN(close_ends_it("trap '' TERM; echo ready; exec sleep 30", SIGKILL));
    RUN(close_ends_the_group("sleep 70 & echo ready; wait", false));
    RUN(close_ends_the_group("trap '' TERM; sleep 70 & echo ready; exit 4", true));
    RUN(cannot_start());
}
