/* CancelIoEx only asks, and fails if the packet is queued already. Whenever it comes, a call ends
 * once, closing returns, and no packet is left for a stream that is gone. */
#include "io/support.h"
#include "runtime/loop.h"

#include <pthread.h>
#include <stdatomic.h>

enum { ROUNDS = 300 };

enum moment { BEFORE_IT_STARTS, WHILE_IT_WAITS, WHEN_ITS_PACKET_IS_QUEUED, MOMENTS };

static int endings;

static co_async void read_once(coax_stream *stream, ptrdiff_t *result) {
    *result = co_await read_byte(stream);
    endings++;
}

static HANDLE port(void) { return LongToHandle(coax__this_loop()->doorbell.descriptor); }

static OVERLAPPED *take_packet(DWORD milliseconds) {
    OVERLAPPED *operation = NULL;
    GetQueuedCompletionStatus(port(), &(DWORD){0}, &(ULONG_PTR){0}, &operation, milliseconds);
    return operation;
}

static void check_no_packet_is_left(DWORD milliseconds) { CHECK(!take_packet(milliseconds)); }

/* Waits for the packet without a turn of the loop, and puts it back. */
static OVERLAPPED *let_it_complete(void) {
    OVERLAPPED *operation = take_packet(INFINITE);
    CHECK(operation && PostQueuedCompletionStatus(port(), 0, 0, operation));
    return operation;
}

static void send_byte(int descriptor) { CHECK_EQ(1, send(descriptor, "x", 1, 0)); }

static void complete_the_receive(struct pair pair) {
    send_byte(coax_descriptor(pair.near));
    CHECK(!CancelIoEx(LongToHandle(coax_descriptor(pair.far)), let_it_complete()));
    CHECK_EQ(ERROR_NOT_FOUND, GetLastError());
}

static co_async void at(enum moment moment, bool closes) {
    struct pair pair = co_await open_pair(TCP);
    ptrdiff_t result = 0;
    endings = 0;
    co_scope {
        if (moment == BEFORE_IT_STARTS) coax_cancel(co_this_scope);
        co_spawn read_once(pair.far, &result);
        if (moment == WHEN_ITS_PACKET_IS_QUEUED) complete_the_receive(pair);
        if (closes) co_await coax_close(pair.far);
        else coax_cancel(co_this_scope);
    }
    CHECK_EQ(closes && moment != BEFORE_IT_STARTS ? -EBADF : -ECANCELED, result);
    if (!closes) {
        if (moment != WHEN_ITS_PACKET_IS_QUEUED) send_byte(coax_descriptor(pair.near));
        co_await hear(pair.far, "x");
        co_await coax_close(pair.far);
    }
    co_await coax_close(pair.near);
    check_no_packet_is_left(20);
    CHECK_EQ(1, endings);
}

static atomic_int target;

/* The other end may have gone by then. */
static void *send_to_each_target(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        while (!target) Sleep(0);
        send(target, "x", 1, 0);
        target = 0;
    }
    return unused;
}

static co_async void against_another_thread(void) {
    pthread_t thread;
    CHECK_EQ(0, pthread_create(&thread, NULL, send_to_each_target, NULL));
    endings = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct pair pair = co_await open_pair(TCP);
        ptrdiff_t result = 0;
        co_scope {
            co_spawn read_once(pair.far, &result);
            target = coax_descriptor(pair.near);
            for (int64_t end = coax_now() + round % 100 * 2000; coax_now() < end;) continue;
            CHECK_EQ(0, co_await coax_close(pair.far));
        }
        while (target) Sleep(0);
        CHECK_EQ(-EBADF, result);
        co_await coax_close(pair.near);
        check_no_packet_is_left(0);
    }
    CHECK_EQ(0, pthread_join(thread, NULL));
    CHECK_EQ(ROUNDS, endings);
}

/* RUN sees the accepted socket if it leaks. */
static co_async void listener_closed_over_a_queued_accept(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    struct sockaddr_in place = {.sin_family = AF_INET,
                                .sin_port = htons((u_short)coax_listener_port(listener)),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    coax_stream *peer;
    co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_accept(listener, &peer)); }
    SOCKET client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(0, connect(client, (struct sockaddr *)&place, sizeof place));
    let_it_complete();
    coax_listener_close(listener);
    CHECK(recv(client, &(char){0}, 1, 0) <= 0);
    closesocket(client);
    check_no_packet_is_left(20);
}

static co_async void connects_and_is_cancelled_at_once(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    for (int round = 0; round < ROUNDS; round++) {
        struct pair pair;
        int result = 1;
        co_scope {
            coax__this_loop()->cx.fuel = 100; /* so that the call gets as far as the system */
            result = co_spawn coax_connect(&pair.near, address.text);
            coax_cancel(co_this_scope);
        }
        /* Under Wine, a handshake on loopback is over before ConnectEx returns. */
        CHECK_EQ(0, result);
        CHECK_EQ(0, co_await coax_accept(listener, &pair.far));
        co_await say(pair.near, "x");
        co_await hear(pair.far, "x");
        co_await close_pair(pair);
    }
    coax_listener_close(listener);
}

/* The backlog is full, so the handshake cannot end. */
static co_async void stalled_connect_is_cancelled(void) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(0, bind(server, (struct sockaddr *)&place, sizeof place));
    CHECK_EQ(0, listen(server, 1));
    CHECK_EQ(0, getsockname(server, (struct sockaddr *)&place, &(int){sizeof place}));
    char address[32];
    sprintf(address, "127.0.0.1:%d", ntohs(place.sin_port));
    int result = 0;
    for (int tries = 0; !result; tries++) {
        CHECK(tries < 20);
        coax_stream *stream;
        co_timeout (100 * MS) { result = co_await coax_connect(&stream, address); }
        co_await coax_close(stream);
    }
    CHECK_EQ(-ETIMEDOUT, result);
    closesocket(server);
    check_no_packet_is_left(20);
}

int main(void) {
    for (enum moment moment = 0; moment < MOMENTS; moment++) {
        RUN(at(moment, true));
        RUN(at(moment, false));
    }
    RUN(against_another_thread());
    RUN(connects_and_is_cancelled_at_once());
    RUN(stalled_connect_is_cancelled());
    RUN(listener_closed_over_a_queued_accept());
}
