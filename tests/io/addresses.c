/* Addresses, listeners of each family, and socket options. */
#include "platform/socket_headers.h"
#include "support.h"

#ifndef _WIN32
static co_async void bad_addresses(void) {
    static const char *const bad[] = {
        "",           "127.0.0.1",    "127.0.0.1:",   ":80",         "127.0.0.1:65536",
        "127.0.0:80", "127.0.0.1:-1", "127.0.0.1:8x", "::1:80",      "[::1]",
        "[::1:80",    "[]:80",        "[:80",         "two words:0", "a..b:0",
        "unix:",
    };
    coax_listener *listener;
    coax_stream *stream;
    /* Should one be taken for a name, the question stays here. */
    coax_udp *name_server;
    coax_address address;
    CHECK_EQ(0, coax_udp_bind(&name_server, "localhost:0"));
    co_defer coax_udp_close(name_server);
    CHECK_EQ(0, coax_udp_address(name_server, &address));
    setenv("COAX_DNS_SERVERS", address.text, 1);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        CHECK_EQ(-EINVAL, coax_listen(&listener, bad[i]));
        CHECK_EQ(-EINVAL, co_await coax_connect(&stream, bad[i]));
        CHECK(!listener && !stream);
    }
    CHECK_EQ(-EINVAL, coax_listen(&listener, "host.invalid:80"));
    char path[200] = "unix:";
    memset(path + 5, 'x', 150);
    CHECK_EQ(-ENAMETOOLONG, coax_listen(&listener, path));
    CHECK_EQ(-ENODEV, coax_listen(&listener, "[fe80::1%no-such]:0"));
}
#endif

/* Returns the address that the server sees the client at. */
static co_async coax_address meet(coax_listener *listener, const char *address) {
    struct pair pair;
    CHECK_EQ(0, co_await coax_connect(&pair.near, address));
    CHECK_EQ(0, co_await coax_accept(listener, &pair.far));
    coax_address local;
    coax_address peer;
    CHECK_EQ(0, coax_peer_address(pair.near, &peer));
    CHECK_TEXT(address, peer.text);
    CHECK_EQ(0, coax_local_address(pair.near, &local));
    CHECK_EQ(0, coax_peer_address(pair.far, &peer));
    CHECK_TEXT(local.text, peer.text);
    co_await say(pair.near, "hello");
    co_await hear(pair.far, "hello");
    /* The side that closes first keeps its port for a while, so no other test can take it. */
    co_await close_pair((struct pair){pair.far, pair.near});
    return peer;
}

static co_async void ip(const char *wanted, const char *host) {
    coax_address address;
    coax_listener *listener = listening(wanted, &address);
    coax_listener *second;
    CHECK_EQ(-EADDRINUSE, coax_listen(&second, address.text));
    sprintf(address.text, "%s:%d", host, coax_listener_port(listener));
    coax_address client = co_await meet(listener, address.text);
    CHECK(strncmp(client.text, host, strlen(host)) == 0);
    coax_listener_close(listener);
    coax_stream *stream;
    CHECK_EQ(-ECONNREFUSED, co_await coax_connect(&stream, address.text));
}

#ifndef _WIN32
static co_async void unix_file(void) {
    char folder[] = "/tmp/coax-test-XXXXXX";
    struct sockaddr_un path = {.sun_family = AF_UNIX};
    char wanted[128];
    sprintf(path.sun_path, "%s/socket", mkdtemp(folder));
    sprintf(wanted, "unix:%s", path.sun_path);

    coax_listener *listener;
    close(creat(path.sun_path, 0600));
    CHECK_EQ(-EADDRINUSE, coax_listen(&listener, wanted));
    CHECK_EQ(0, unlink(path.sun_path));

    int crashed = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK_EQ(0, bind(crashed, (struct sockaddr *)&path, sizeof path));
    close(crashed);
    CHECK_EQ(0, coax_listen(&listener, wanted));
    coax_listener *second;
    CHECK_EQ(-EADDRINUSE, coax_listen(&second, wanted));
    CHECK_EQ(0, coax_listener_port(listener));
    coax_address client = co_await meet(listener, wanted);
    CHECK_TEXT("unix:", client.text);
    coax_listener_close(listener);
    CHECK_EQ(0, rmdir(folder));
}

static long times_asleep(void) {
    struct rusage usage;
    CHECK_EQ(0, getrusage(RUSAGE_THREAD, &usage));
    return usage.ru_nvcsw;
}

/* The first refusal outlasts the time in which a program may be a server that restarts. */
static co_async void address_in_use_is_refused_at_once(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address), *second;
    CHECK_EQ(-EADDRINUSE, coax_listen(&second, address.text));
    long sleeps = times_asleep();
    for (int i = 0; i < 100; i++) CHECK_EQ(-EADDRINUSE, coax_listen(&second, address.text));
    CHECK(times_asleep() - sleeps < 100);
    coax_listener_close(listener);
}

static co_async void unix_abstract(void) {
    char wanted[64];
    sprintf(wanted, "unix:@coax-test-%d", (int)getpid());
    coax_address address;
    coax_listener *listener = listening(wanted, &address);
    CHECK_TEXT(wanted, address.text);
    co_await meet(listener, wanted);
    coax_listener_close(listener);
}

static co_async void adopted_listener_with_a_full_backlog(void) {
    int descriptor = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr any_name = {.sa_family = AF_UNIX};
    CHECK_EQ(0, bind(descriptor, &any_name, sizeof any_name.sa_family));
    coax_listener *listener;
    CHECK_EQ(-EINVAL, coax_listener_adopt(&listener, descriptor));
    CHECK_EQ(0, listen(descriptor, 0));
    CHECK_EQ(0, coax_listener_adopt(&listener, descriptor));
    coax_address address;
    CHECK_EQ(0, coax_listener_address(listener, &address));
    struct pair pairs[3];
    co_scope {
        for (int i = 0; i < 3; i++) co_spawn coax_connect(&pairs[i].near, address.text);
        for (int i = 0; i < 3; i++) CHECK_EQ(0, co_await coax_accept(listener, &pairs[i].far));
    }
    for (int i = 0; i < 3; i++) co_await close_pair(pairs[i]);
    coax_listener_close(listener);
}
#endif

static int option(const coax_stream *stream, int level, int name) {
    int value = 0;
    socklen_t size = sizeof value;
    CHECK_EQ(0, getsockopt(coax_descriptor(stream), level, name, (void *)&value, &size));
    return value;
}

static co_async void options(void) {
    struct pair pair = co_await open_pair(TCP);
    CHECK(option(pair.near, IPPROTO_TCP, TCP_NODELAY) &&
          option(pair.far, IPPROTO_TCP, TCP_NODELAY));
    CHECK(!is_inherited(coax_descriptor(pair.far)));
    CHECK_EQ(0, coax_set_option(pair.far, COAX_NO_DELAY, 0));
    CHECK_EQ(0, option(pair.far, IPPROTO_TCP, TCP_NODELAY));
    CHECK_EQ(0, coax_set_option(pair.far, COAX_KEEP_ALIVE, 90 * COAX_SECOND));
    CHECK_EQ(1, option(pair.far, SOL_SOCKET, SO_KEEPALIVE));
#ifndef _WIN32
    CHECK_EQ(90, option(pair.far, IPPROTO_TCP, TCP_KEEPIDLE));
#endif
    CHECK_EQ(0, coax_set_option(pair.far, COAX_KERNEL_RECEIVE_BUFFER, 20000));
    CHECK_EQ(20000 * KERNEL_BUFFER_FACTOR, option(pair.far, SOL_SOCKET, SO_RCVBUF));
    CHECK_EQ(0, coax_set_option(pair.far, COAX_KERNEL_SEND_BUFFER, 30000));
    CHECK_EQ(30000 * KERNEL_BUFFER_FACTOR, option(pair.far, SOL_SOCKET, SO_SNDBUF));
    CHECK_EQ(-EINVAL, coax_set_option(pair.far, COAX_READ_LIMIT, -1));
    CHECK_EQ(-EINVAL, coax_set_option(pair.far, COAX_KERNEL_SEND_BUFFER, INT64_MAX));
    co_await close_pair(pair);
}

#ifndef _WIN32
static co_async void not_a_stream(void) {
    coax_stream *stream;
    int datagrams = socket(AF_INET, SOCK_DGRAM, 0);
    CHECK_EQ(-EPROTOTYPE, coax_adopt(&stream, datagrams));
    CHECK_EQ(0, close(datagrams));
    CHECK_EQ(-EBADF, coax_adopt(&stream, datagrams));
    CHECK_EQ(0, co_await coax_close(stream));
}
#endif

int main(void) {
    RUN(ip("127.0.0.1:0", "127.0.0.1"));
    RUN(ip("localhost:0", "127.0.0.1"));
    if (has_ipv6()) {
        RUN(ip("[::1]:0", "[::1]"));
        RUN(ip("[::ffff:127.0.0.1]:0", "127.0.0.1"));
    }
    RUN(options());
#ifndef _WIN32
    RUN(bad_addresses());
    RUN(unix_file());
    RUN(address_in_use_is_refused_at_once());
    RUN(unix_abstract());
    RUN(adopted_listener_with_a_full_backlog());
    RUN(not_a_stream());
#endif
}
