/* Errors, names and sockets from elsewhere. */
#include "dns/lookup.h"
#include "io/support.h"

/* Comes before anything has started Winsock. The hosts file has this name, so no server is asked.
 */
static co_async void looked_up_on_the_pool(void) {
    struct coax__addresses found = {.count = 0};
    int threads = count_threads();
    CHECK_EQ(0, co_await coax__look_up(&found, "localhost"));
    CHECK(count_threads() > threads);
    coax_address address;
    CHECK_EQ(0, coax__format_address(&address, found.items));
    CHECK(!strcmp(address.text, "127.0.0.1:0") || !strcmp(address.text, "[::1]:0"));
}

static co_async void connected_by_name(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    sprintf(address.text, "localhost:%d", coax_listener_port(listener));
    struct pair pair;
    CHECK_EQ(0, co_await coax_connect(&pair.near, address.text));
    CHECK_EQ(0, co_await coax_accept(listener, &pair.far));
    co_await say(pair.near, "hello");
    co_await hear(pair.far, "hello");
    co_await close_pair(pair);
    coax_listener_close(listener);
}

static void every_error_has_a_text(void) {
    for (unsigned long code = WSABASEERR; code <= WSAEREMOTE; code++) {
        int error = coax__from_winsock(code);
        CHECK(error < 0 && !strstr(coax_strerror(error), "Unknown"));
    }
    CHECK_TEXT("Connection refused", coax_strerror(coax__from_winsock(WSAECONNREFUSED)));
    CHECK_EQ(-EAGAIN, coax__from_winsock(WSAEWOULDBLOCK));
    CHECK_EQ(-EPIPE, coax__from_winsock(WSAESHUTDOWN));
}

static co_async void refusals(void) {
    coax_listener *listener;
    coax_stream *stream;
    CHECK_EQ(-EAFNOSUPPORT, coax_listen(&listener, "unix:socket"));
    CHECK_EQ(-EAFNOSUPPORT, co_await coax_connect(&stream, "unix:socket"));
    CHECK_EQ(-EINVAL, coax_listen(&listener, "127.1:0"));
    CHECK_EQ(-EINVAL, co_await coax_connect(&stream, "0x7f000001:0"));
    CHECK_EQ(-ENOTSOCK, coax_adopt(&stream, 0));
    SOCKET datagrams = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK_EQ(-EPROTOTYPE, coax_adopt(&stream, (int)datagrams));
    closesocket(datagrams);
}

static co_async void adopted_sockets(void) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    SOCKET server = socket(AF_INET, SOCK_STREAM, 0);
    CHECK_EQ(0, bind(server, (struct sockaddr *)&place, sizeof place));
    CHECK_EQ(0, listen(server, 1));
    coax_listener *listener;
    CHECK_EQ(0, coax_listener_adopt(&listener, (int)server));
    place.sin_port = htons((u_short)coax_listener_port(listener));
    struct pair pair;
    co_scope {
        co_spawn coax_accept(listener, &pair.far);
        SOCKET client = socket(AF_INET, SOCK_STREAM, 0);
        CHECK_EQ(0, connect(client, (struct sockaddr *)&place, sizeof place));
        pair.near = adopted((int)client);
    }
    /* This one came by AcceptEx. */
    coax_address near;
    coax_address seen;
    CHECK_EQ(0, coax_local_address(pair.near, &near));
    CHECK_EQ(0, coax_peer_address(pair.far, &seen));
    CHECK_TEXT(near.text, seen.text);
    CHECK(!is_inherited(coax_descriptor(pair.far)));
    co_scope {
        co_spawn expect_pattern(pair.near, 0, MIB);
        co_await send_pattern(pair.far, MIB);
    }
    co_await close_pair(pair);
    coax_listener_close(listener);
}

int main(void) {
    CHECK_EQ(0, coax_run(co_task(looked_up_on_the_pool())));
    every_error_has_a_text();
    RUN(connected_by_name());
    RUN(refusals());
    RUN(adopted_sockets());
}
