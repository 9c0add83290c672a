/* Each system call of a session fails in turn. The session may end with an error, but it ends, and
 * leaks nothing, and what was received is what was sent. One that reports no error is complete. */
#include "faults.h"
#include "support.h"

#include <pthread.h>

enum { LONG = 300 * KIB, TOTAL = 100 + 2 * LONG + 100 };

static int file;

static co_async int write_every_way(coax_stream *stream) {
    coax_view parts[] = {{pattern() + 100, 10}, {pattern() + 110, LONG - 10}};
    co_try co_await coax_write(stream, pattern(), 100);
    co_try co_await coax_writev(stream, parts, 2);
    co_try co_await coax_sendfile(stream, file, 100 + LONG, LONG);
    co_try coax_send(stream, pattern() + TOTAL - 100, 100);
    co_try co_await coax_sleep(1);
    return co_await coax_shutdown(stream);
}

static co_async int read_all(coax_stream *stream) {
    char start[50];
    co_try co_await coax_read_exactly(stream, start, sizeof start);
    CHECK(is_pattern(start, 0, sizeof start));
    int end;
    size_t size = co_await read_pattern(stream, sizeof start, &end);
    if (!end) CHECK_EQ(TOTAL, size);
    return end;
}

static co_async int transfer(coax_stream *writer, coax_stream *reader) {
    co_scope {
        co_try co_spawn write_every_way(writer);
        co_try co_spawn read_all(reader);
    }
    return 0;
}

static co_async int echo(coax_stream *stream) {
    int64_t size = co_await coax_copy(stream, stream);
    return size < 0 ? (int)size : co_await coax_shutdown(stream);
}

static co_async int over_sockets(const char *wanted) {
    coax_listener *listener;
    coax_address address;
    struct pair pair = {NULL, NULL};
    co_try coax_listen(&listener, wanted);
    co_defer coax_listener_close(listener);
    co_defer co_await close_pair(pair);
    co_try coax_listener_address(listener, &address);
    co_try co_await coax_connect(&pair.near, address.text);
    co_try co_await coax_accept(listener, &pair.far);
    co_try coax_peer_address(pair.far, &address);
    co_try coax_set_option(pair.near, COAX_KERNEL_SEND_BUFFER, 32 * KIB);
    co_scope {
        co_try co_spawn echo(pair.far);
        co_try co_await transfer(pair.near, pair.near);
    }
    return 0;
}

static co_async int over_tcp(void) { return co_await over_sockets("127.0.0.1:0"); }

static co_async int over_unix(void) {
    char address[64];
    sprintf(address, "unix:@coax-test-%d", (int)getpid());
    return co_await over_sockets(address);
}

static co_async int through_a_child(void) {
    struct pair pipes;
    coax_process *child;
    coax_process_options options = {.input = &pipes.near, .output = &pipes.far};
    co_try coax_process_start(&child, (const char *[]){"cat", NULL}, &options);
    co_defer co_await coax_process_close(child);
    co_defer co_await close_pair(pipes);
    co_try co_await transfer(pipes.near, pipes.far);
    return co_await coax_process_wait(child);
}

static co_async int adopting(void) {
    int ends[2];
    struct pair pair = {NULL, NULL};
    CHECK_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    co_defer close(ends[1]);
    int error = coax_adopt(&pair.near, ends[0]);
    if (error) close(ends[0]);
    else error = co_await coax_wait_descriptor(ends[1], COAX_WRITABLE);
    co_await close_pair(pair);
    return error < 0 ? error : 0;
}

static co_async int datagrams(void) {
    coax_udp *udp;
    coax_address address;
    char byte = 0;
    co_try coax_udp_bind(&udp, "127.0.0.1:0");
    co_defer coax_udp_close(udp);
    co_try coax_udp_address(udp, &address);
    co_scope {
        co_try co_spawn coax_udp_receive(udp, &byte, 1, NULL);
        co_try co_await coax_udp_send(udp, "x", 1, address.text);
    }
    CHECK_EQ('x', byte);
    return 0;
}

static co_async int greet(coax_stream *peer, void *data) {
    (void)data;
    raise(SIGTERM);
    return co_await coax_write(peer, pattern(), 10);
}

static co_async int serving(void) {
    coax_listener *listener;
    coax_address address;
    coax_stream *client = NULL;
    char greeting[10];
    co_try coax_listen(&listener, "127.0.0.1:0");
    co_defer coax_listener_close(listener);
    co_defer co_await coax_close(client);
    co_try coax_listener_address(listener, &address);
    co_scope {
        co_try co_spawn coax_serve(listener, greet, NULL);
        co_try co_await coax_connect(&client, address.text);
        co_try co_await coax_read_exactly(client, greeting, sizeof greeting);
    }
    CHECK(is_pattern(greeting, 0, sizeof greeting));
    return 0;
}

struct run {
    co_async int (*session)(void);
    enum fault fault;
    int nth, result;
};

/* On a new thread, so that starting and ending the back end are part of it. */
static void *run_session(void *argument) {
    struct run *run = argument;
    fault = run->fault;
    calls_until_fault = run->nth;
    int error = coax_run(co_task(run->result = run->session()));
    if (error) run->result = error;
    return NULL;
}

static void sweep_faults(co_async int (*session)(void), const char *name) {
    int descriptors = count_descriptors();
    int faults = 0;
    for (enum fault kind = FAILURE; kind <= SHORT_WRITE; kind++) {
        for (int nth = 1;; nth++, faults++) {
            struct run run = {session, kind, nth, 0};
            pthread_t thread;
            faulted_call = NULL;
            alarm(60);
            CHECK_EQ(0, pthread_create(&thread, NULL, run_session, &run));
            CHECK_EQ(0, pthread_join(thread, NULL));
            CHECK_EQ(descriptors, count_descriptors());
            CHECK(waitpid(-1, NULL, WNOHANG) < 0);
            if (kind != FAILURE || !faulted_call) CHECK_EQ(0, run.result);
            if (!faulted_call) break;
        }
    }
    printf("%s: %d faults\n", name, faults);
    fflush(stdout);
    CHECK(faults > 0);
}

static void ignore_error(int error, const char *file_name, int line) {
    (void)error;
    (void)file_name;
    (void)line;
}

int main(void) {
    need_backend();
    coax_set_error_hook(ignore_error);
    file = pattern_file(TOTAL);
    sweep_faults(over_tcp, "TCP");
    sweep_faults(over_unix, "Unix sockets");
    sweep_faults(through_a_child, "a child's pipes");
    sweep_faults(adopting, "adopting");
    sweep_faults(datagrams, "UDP");
    sweep_faults(serving, "coax_serve");
}
