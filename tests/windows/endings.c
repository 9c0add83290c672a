/* Output that a stream has taken outlives the thread or the process that wrote it. */
#include "io/support.h"

#include <process.h>
#include <pthread.h>
#include <stdatomic.h>

static coax_address address;
static coax_stream *left_open;

/* Leaves a receive and a send in flight. */
static co_async void send_and_leave(void) {
    CHECK_EQ(0, co_await coax_connect(&left_open, address.text));
    co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await read_byte(left_open)); }
    CHECK_EQ(0, coax_set_option(left_open, COAX_SEND_LIMIT, TOO_MUCH));
    CHECK_EQ(0, coax_send(left_open, pattern(), TOO_MUCH));
}

static void *run_posix_thread(void *unused) {
    CHECK_EQ(0, coax_run(co_task(send_and_leave())));
    return unused;
}

static DWORD WINAPI run_native_thread(void *unused) { return run_posix_thread(unused) != unused; }

static co_async void receive_all(coax_listener *listener) {
    coax_stream *peer;
    CHECK_EQ(0, co_await coax_accept(listener, &peer));
    CHECK_EQ(0, coax_set_option(peer, COAX_READ_LIMIT, TOO_MUCH));
    coax_view all;
    CHECK_EQ(1, co_await coax_read_view(peer, &all, TOO_MUCH));
    CHECK(is_pattern(all.data, 0, TOO_MUCH));
    co_await coax_close(peer);
}

static co_async void receive_from_child(coax_listener *listener, const char *program,
                                        const char *sending_loop) {
    intptr_t child = _spawnl(_P_NOWAIT, program, "endings", address.text, sending_loop, NULL);
    co_await receive_all(listener);
    int status;
    CHECK_EQ(child, _cwait(&status, child, _WAIT_CHILD));
    CHECK_EQ(0, status);
}

static co_async void each_ending(const char *program) {
    coax_listener *listener = listening("127.0.0.1:0", &address);

    pthread_t posix_thread;
    CHECK_EQ(0, pthread_create(&posix_thread, NULL, run_posix_thread, NULL));
    co_await receive_all(listener);
    CHECK_EQ(0, pthread_join(posix_thread, NULL));

    HANDLE native_thread = CreateThread(NULL, 0, run_native_thread, NULL, 0, NULL);
    co_await receive_all(listener);
    CHECK_EQ(WAIT_OBJECT_0, WaitForSingleObject(native_thread, INFINITE));

    co_await receive_from_child(listener, program, "main");
    co_await receive_from_child(listener, program, "other");
    coax_listener_close(listener);
}

static atomic_bool has_sent;

static co_async void send_and_stay(void) {
    co_await send_and_leave();
    has_sent = true;
    co_await coax_sleep(60 * COAX_SECOND);
}

static void exit_under_another_loop(void) {
    coax_loops *loops;
    CHECK_EQ(0, coax_loops_start(&loops, 1));
    CHECK_EQ(0, coax_post(loops, 0, co_task(send_and_stay())));
    while (!has_sent) Sleep(1);
    exit(0);
}

int main(int argc, char **argv) {
    pattern();
    if (argc < 3) return coax_run(co_task(each_ending(argv[0])));
    snprintf(address.text, sizeof address.text, "%s", argv[1]);
    if (strcmp(argv[2], "other") == 0) exit_under_another_loop();
    return coax_run(co_task(send_and_leave()));
}
