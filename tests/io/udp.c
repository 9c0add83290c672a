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

int main(void) {
    RUN(round_trips("127.0.0.1:0"));
    if (has_ipv6()) RUN(round_trips("[::1]:0"));
}
