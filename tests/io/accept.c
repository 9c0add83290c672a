/* Accepting: at the descriptor limit, by several tasks, and when nobody is asking. */
#include "support.h"

enum { CLIENTS = 100 };

static coax_stream *clients[CLIENTS];
static int accepted;

static co_async coax_listener *with_clients_waiting(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    for (int i = 0; i < CLIENTS; i++) CHECK_EQ(0, co_await coax_connect(&clients[i], address.text));
    accepted = 0;
    return listener;
}

static co_async void echo(coax_stream *peer) {
    co_await coax_copy(peer, peer);
    co_await coax_close(peer);
}

static co_async void serve(coax_listener *listener) {
    co_scope {
        coax_stream *peer;
        int error;
        for (; !(error = co_await coax_accept(listener, &peer)); accepted++) co_spawn echo(peer);
        CHECK_EQ(-EBADF, error);
    }
}

static co_async void use_and_close_clients(void) {
    for (int i = 0; i < CLIENTS; i++) {
        co_await say(clients[i], "hello");
        co_await hear(clients[i], "hello");
        CHECK_EQ(0, co_await coax_close(clients[i]));
    }
}

#ifndef _WIN32
static co_async void out_of_descriptors(void) {
    coax_listener *listener = co_await with_clients_waiting();
    struct rlimit earlier;
    CHECK_EQ(0, getrlimit(RLIMIT_NOFILE, &earlier));
    struct rlimit tight = {(rlim_t)count_descriptors() + 5, earlier.rlim_max};
    CHECK_EQ(0, setrlimit(RLIMIT_NOFILE, &tight));
    co_scope {
        co_spawn serve(listener);
        while (!accepted) co_await settle();
        co_await check_loop_is_idle();
        CHECK(accepted < CLIENTS);
        co_await use_and_close_clients();
        coax_listener_close(listener);
    }
    CHECK_EQ(0, setrlimit(RLIMIT_NOFILE, &earlier));
}
#endif

static co_async void several_acceptors(void) {
    coax_listener *listener = co_await with_clients_waiting();
    co_scope {
        for (int i = 0; i < 3; i++) co_spawn serve(listener);
        co_await use_and_close_clients();
        coax_listener_close(listener);
    }
    CHECK_EQ(CLIENTS, accepted);
}

static co_async void unasked_connections_stay_in_the_backlog(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    coax_stream *peer;
    co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_accept(listener, &peer)); }
    int descriptors = count_descriptors();
    for (int i = 0; i < CLIENTS; i++) CHECK_EQ(0, co_await coax_connect(&clients[i], address.text));
    co_await settle();
    CHECK(count_descriptors() <= descriptors + CLIENTS + 2);
    coax_listener_close(listener);
    for (int i = 0; i < CLIENTS; i++) {
        CHECK(co_await read_byte(clients[i]) <= 0);
        co_await coax_close(clients[i]);
    }
}

int main(void) {
#ifndef _WIN32
    RUN(out_of_descriptors());
#endif
    RUN(several_acceptors());
    RUN(unasked_connections_stay_in_the_backlog());
}
