/* Datagrams. */
#include "support.h"

static co_async void echo(coax_udp *server) {
    char bytes[2000];
    coax_address from;
    ptrdiff_t size;
    while ((size = co_await coax_udp_receive(server, bytes, sizeof bytes, &from)) >= 0)
        CHECK_EQ(0, co_await coax_udp_send(server, bytes, (size_t)size, from.text));
    CHECK_EQ(-EBADF, size);
}

static co_async void round_trips(const char *wanted) {
    coax_udp *server;
    coax_udp *client;
    coax_address address;
    coax_address from;
    char bytes[1000];
    CHECK_EQ(0, coax_udp_bind(&server, wanted));
    CHECK_EQ(0, coax_udp_address(server, &address));
    CHECK_EQ(-EADDRINUSE, coax_udp_bind(&client, address.text));
    CHECK_EQ(0, coax_udp_connect(&client, address.text));
    co_scope {
        co_spawn echo(server);
        co_spawn echo(server);
        for (size_t size = 0; size <= sizeof bytes; size += 250) {
            CHECK_EQ(0, co_await coax_udp_send(client, pattern(), size, NULL));
            CHECK_EQ(size, co_await coax_udp_receive(client, bytes, sizeof bytes, &from));
            CHECK(is_pattern(bytes, 0, size));
            CHECK_TEXT(address.text, from.text);
        }
        CHECK_EQ(0, co_await coax_udp_send(client, pattern(), sizeof bytes + 1, NULL));
        CHECK_EQ(-EMSGSIZE, co_await coax_udp_receive(client, bytes, sizeof bytes, NULL));
        CHECK_EQ(-EMSGSIZE, co_await coax_udp_send(client, pattern(), 70000, NULL));
        CHECK_EQ(-EINVAL, co_await coax_udp_send(client, "x", 1, "nowhere"));
        co_timeout (MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_udp_receive(client, bytes, 1, NULL)); }
        coax_udp_close(server);
    }
    CHECK_EQ(0, co_await coax_udp_send(client, "x", 1, NULL));
    CHECK_EQ(-ECONNREFUSED, co_await coax_udp_receive(client, bytes, 1, NULL));
    coax_udp_close(client);
}

struct link {
    coax_udp *sender, *receiver;
};

static struct link open_link(void) {
    struct link link;
    coax_address address;
    CHECK_EQ(0, coax_udp_bind(&link.receiver, "127.0.0.1:0"));
    CHECK_EQ(0, coax_udp_address(link.receiver, &address));
    CHECK_EQ(0, coax_udp_connect(&link.sender, address.text));
    return link;
}

static void close_link(struct link link) {
    coax_udp_close(link.sender);
    coax_udp_close(link.receiver);
}

static co_async void expect(coax_udp *udp, size_t size) {
    static char bytes[64 * KIB];
    CHECK_EQ(size, co_await coax_udp_receive(udp, bytes, sizeof bytes, NULL));
    CHECK(is_pattern(bytes, size, size));
}

static co_async void send_sized(coax_udp *udp, size_t size) {
    CHECK_EQ(0, co_await coax_udp_send(udp, pattern() + size, size, NULL));
}

/* What is read ahead must not depend on the buffer of the call that fetched it. */
static co_async void bursts_keep_order_and_size(void) {
    struct link link = open_link();
    for (size_t count = 0; count < 12; count++) {
        for (size_t i = 0; i < 2; i++) co_await send_sized(link.sender, 10);
        co_await send_sized(link.sender, 65507);
        for (size_t i = 0; i < count; i++) co_await send_sized(link.sender, i);
        for (size_t i = 0; i < 2; i++) {
            char start[4] = "";
            CHECK_EQ(-EMSGSIZE, co_await coax_udp_receive(link.receiver, start, 4, NULL));
            CHECK(is_pattern(start, 10, 4));
        }
        co_await expect(link.receiver, 65507);
        for (size_t i = 0; i < count; i++) co_await expect(link.receiver, i);
    }
    for (size_t i = 0; i < 3; i++) co_await send_sized(link.sender, 1);
    co_await expect(link.receiver, 1);
    close_link(link);
}

static co_async void each_receiver_gets_one(void) {
    struct link link = open_link();
    co_scope {
        for (int i = 0; i < 20; i++) co_spawn expect(link.receiver, 7);
        for (int i = 0; i < 20; i++) {
            co_await send_sized(link.sender, 7);
            if (i % 7 == 0) co_await settle();
        }
    }
    close_link(link);
}

static co_async void close_reaches_each_receiver(void) {
    struct link link = open_link();
    ptrdiff_t results[3];
    co_scope {
        for (int i = 0; i < 3; i++)
            results[i] = co_spawn coax_udp_receive(link.receiver, NULL, 0, NULL);
        co_await settle();
        close_link(link);
    }
    for (int i = 0; i < 3; i++) CHECK_EQ(-EBADF, results[i]);
}

static co_async void arrival_while_nobody_waits(void) {
    struct link link = open_link();
    for (int i = 0; i < 2; i++) {
        co_timeout (MS) {
            CHECK_EQ(-ETIMEDOUT, co_await coax_udp_receive(link.receiver, NULL, 0, NULL));
        }
        co_await send_sized(link.sender, 3);
        co_await check_loop_is_idle();
        co_await expect(link.receiver, 3);
    }
    close_link(link);
}

int main(void) {
    RUN(bursts_keep_order_and_size());
    RUN(each_receiver_gets_one());
    RUN(close_reaches_each_receiver());
    RUN(arrival_while_nobody_waits());
    RUN(round_trips("127.0.0.1:0"));
    if (has_ipv6()) RUN(round_trips("[::1]:0"));
}
