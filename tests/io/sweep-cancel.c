/* Every operation, cancelled at each of its suspensions in turn. */
#include "sweep-streams.h"

static co_async void connect_soon(coax_stream **out, const char *address) {
    co_await coax_sleep(1);
    CHECK_EQ(0, co_await coax_connect(out, address));
}

static co_async void connecting_or_accepting(coax_sweep *sweep, bool connects) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    struct pair pair = {NULL, NULL};
    int result;
    co_scope {
        if (!connects) co_spawn connect_soon(&pair.near, address.text);
        co_await coax_sweep_run(sweep,
                                connects ? co_task(result = coax_connect(&pair.near, address.text))
                                         : co_task(result = coax_accept(listener, &pair.far)));
    }
    CHECK(is_done_or_cancelled(result));
    if (!pair.near) co_await connect_soon(&pair.near, address.text);
    if (!pair.far) CHECK_EQ(0, co_await coax_accept(listener, &pair.far));
    co_await say(pair.near, "the same connection");
    co_await hear(pair.far, "the same connection");
    co_await close_pair(pair);
    coax_listener_close(listener);
}

static co_async void connecting(coax_sweep *sweep) {
    co_await connecting_or_accepting(sweep, true);
}

static co_async void accepting(coax_sweep *sweep) {
    co_await connecting_or_accepting(sweep, false);
}

#ifndef _WIN32
static co_async int send_and_receive(coax_udp *udp, const char *address, int *steps) {
    char byte;
    if (*steps == 0) *steps += co_try co_await coax_udp_send(udp, "x", 1, address) + 1;
    if (*steps == 1) *steps += (int)co_try co_await coax_udp_receive(udp, &byte, 1, NULL);
    return 0;
}

static co_async void datagrams(coax_sweep *sweep) {
    coax_udp *udp;
    coax_address address;
    CHECK_EQ(0, coax_udp_bind(&udp, "127.0.0.1:0"));
    CHECK_EQ(0, coax_udp_address(udp, &address));
    int steps = 0;
    co_await coax_sweep_run(sweep, co_task(send_and_receive(udp, address.text, &steps)));
    CHECK_EQ(0, co_await send_and_receive(udp, address.text, &steps));
    char byte;
    co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_udp_receive(udp, &byte, 1, NULL)); }
    coax_udp_close(udp);
}

static co_async void watching(coax_sweep *sweep) {
    struct pair pair = co_await open_pair(PIPE);
    int descriptor = coax_descriptor(pair.far);
    int result;
    co_scope {
        co_spawn write_in_pieces(pair.near);
        co_await coax_sweep_run(sweep,
                                co_task(result = coax_wait_descriptor(descriptor, COAX_READABLE)));
        co_await expect_message(pair.far);
    }
    CHECK(result == COAX_READABLE || result == -ECANCELED);
    co_await close_pair(pair);
}
#endif

static co_async void raise_soon(int number) {
    co_await coax_sleep(1);
    raise(number);
}

static co_async void signals(coax_sweep *sweep) {
    coax_signals *set;
    CHECK_EQ(0, coax_signals_open(&set, (int[]){SIGTERM}, 1));
    int number;
    co_scope {
        co_spawn raise_soon(SIGTERM);
        co_await coax_sweep_run(sweep, co_task(number = coax_signals_wait(set)));
    }
    if (number == -ECANCELED) number = co_await coax_signals_wait(set);
    CHECK_EQ(SIGTERM, number);
    coax_signals_close(set);
}

#ifndef _WIN32
static co_async void wait_and_close(coax_process *child) {
    int result = co_await coax_process_wait(child);
    CHECK(result == 1 || result == -ECANCELED);
    co_await coax_process_close(child);
}

static co_async void processes(coax_sweep *sweep) {
    coax_process *child;
    CHECK_EQ(0, coax_process_start(&child, (const char *[]){"false", NULL}, NULL));
    co_await coax_sweep_run(sweep, co_task(wait_and_close(child)));
    CHECK(waitpid(-1, NULL, WNOHANG) < 0);
}
#endif

static co_async int greet(coax_stream *peer, void *data) {
    (void)data;
    co_try co_await coax_write(peer, pattern(), 10);
    raise(SIGTERM);
    return (int)co_await read_byte(peer);
}

static co_async void visit(const char *address) {
    coax_stream *server;
    int end;
    if (co_await coax_connect(&server, address) < 0) return;
    co_await coax_shutdown(server);
    size_t size = co_await read_pattern(server, 0, &end);
    CHECK(size == 0 || size == 10);
    co_await coax_close(server);
}

static co_async void serving(coax_sweep *sweep) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    int result;
    co_scope {
        co_spawn visit(address.text);
        co_await coax_sweep_run(sweep, co_task(result = coax_serve(listener, greet, NULL)));
        coax_listener_close(listener);
    }
    CHECK(is_done_or_cancelled(result));
}

int main(void) {
    static reader *const readers[] = {by_read,       by_read_exactly, by_read_some, by_read_view,
                                      by_read_frame, by_read_line,    by_read_until};
    static writer *const writers[] = {
        by_small_writes,
        by_one_write,
        by_flushing,
#ifndef _WIN32
        by_sendfile,
#endif
    };
    prepare_sweeps(400 * KIB);
    for (transport = TCP; transport < TRANSPORTS; transport++) {
        if (transport != TCP && transport != PIPE) continue;
        for (size_t i = 0; i < sizeof readers / sizeof *readers; i++) {
            read_once = readers[i];
            RUN(sweep_cancellation(reading));
        }
        for (size_t i = 0; i < sizeof writers / sizeof *writers; i++) {
            write_all = writers[i];
            RUN(sweep_cancellation(writing));
        }
        RUN(sweep_cancellation(closing));
        RUN(sweep_cancellation(copying));
    }
    RUN(sweep_cancellation(replying));
    RUN(sweep_cancellation(connecting));
    RUN(sweep_cancellation(accepting));
    RUN(sweep_cancellation(signals));
    RUN(sweep_cancellation(serving));
#ifndef _WIN32
    RUN(sweep_cancellation(datagrams));
    RUN(sweep_cancellation(watching));
    RUN(sweep_cancellation(processes));
#endif
}
