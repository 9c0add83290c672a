/* lookups PORT SILENT_PORT: the names are those of name_server.py, which listens on PORT. */
#include "io/support.h"
#include "io/sweep.h"
#include "ticks.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <nss.h>
#include <pthread.h>
#include <resolv.h>

static int working_port, silent_port;
static _Atomic bool asks_silent_server_first;

static void choose_servers(bool silent_first) {
    char list[64];
    asks_silent_server_first = silent_first;
    if (silent_first) sprintf(list, "127.0.0.1:%d,127.0.0.1:%d", silent_port, working_port);
    else sprintf(list, "127.0.0.1:%d", working_port);
    setenv("COAX_DNS_SERVERS", list, 1);
}

static void add_system_server(int port) {
    _res.nsaddr_list[_res.nscount++] = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* The system's resolver has settings for each thread, so the pool's threads make them here. */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **);
int __wrap_getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                       struct addrinfo **out) {
    /* TSan cannot see the lock that res_init takes. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    CHECK_EQ(0, res_init());
    pthread_mutex_unlock(&lock);
    _res.nscount = 0;
    if (asks_silent_server_first) add_system_server(silent_port);
    add_system_server(working_port);
    _res.retry = 1;
    _res.retrans = asks_silent_server_first || strcmp(name, "only-a.test") == 0 ? 1 : 3;
    return __real_getaddrinfo(name, service, hints, out);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static co_async void expect(const char *host, const char *wanted) {
    coax_address found[4];
    CHECK_EQ(1, co_await coax_resolve_host(found, 4, host));
    CHECK_TEXT(wanted, found->text);
}

static co_async int try_host(const char *host) {
    coax_address found;
    return co_await coax_resolve_host(&found, 1, host);
}

static co_async void names(void) {
    co_await expect("four.test", "127.0.0.1");
    co_await expect("FOUR.test.", "127.0.0.1");
    co_await expect("six.test", "::1");
    co_await expect("alias.test", "127.0.0.1");
    co_await expect("short", "127.0.0.5");
#ifdef ON_CARES
    co_await expect("listed.test", "127.0.0.8");
#endif
    CHECK_EQ(-COAX_EDNS_NOT_FOUND, co_await try_host("nobody.test"));
    CHECK_EQ(-COAX_EDNS_NOT_FOUND, co_await try_host("empty.test"));
    CHECK_EQ(-COAX_EDNS_NOT_FOUND, co_await try_host("unix"));
    CHECK_EQ(-COAX_EDNS_FAILED, co_await try_host("broken.test"));
    CHECK_TEXT("No such host", coax_strerror(-COAX_EDNS_NOT_FOUND));

    coax_address found[40];
    CHECK_EQ(16, co_await coax_resolve(found, 40, "many.test:80"));
    CHECK_EQ(3, co_await coax_resolve(found, 3, "many.test:80"));
    CHECK_EQ(4, co_await coax_resolve(found, 40, "mixed.test:443"));
    CHECK_TEXT("[::1]:443", found[*found->text != '['].text);
}

static co_async void no_server_is_asked(void) {
    co_await expect("127.0.0.7", "127.0.0.7");
    co_await expect("::1", "::1");
    co_await expect("[::1]", "::1");
    coax_address found[4];
    CHECK_EQ(2, co_await coax_resolve(found, 4, "silent.LocalHost:80"));
    CHECK_TEXT("127.0.0.1:80", found[0].text);
    CHECK_TEXT("[::1]:80", found[1].text);
    CHECK_EQ(1, co_await coax_resolve(found, 4, "unix:/run/socket"));
    CHECK_TEXT("unix:/run/socket", found->text);

    CHECK_EQ(-EINVAL, co_await coax_resolve(found, 0, "four.test:80"));
    CHECK_EQ(-EINVAL, co_await coax_resolve(found, 4, "four.test"));
    static const char *const bad[] = {
        "",      ".",          ".test",     "a b",          "four.test\n",     "a\\.test",
        "127.1", "0x7f000001", "1.2.3.4.5", "four.test:80", "caf\xc3\xa9.test"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        CHECK_EQ(-EINVAL, co_await try_host(bad[i]));
    char name[400] = "";
    CHECK_EQ(-EINVAL, co_await try_host(memset(name, 'x', 64)));
    for (int i = 0; i < 399; i++) {
        name[i] = i % 60 == 59 ? '.' : 'x';
        if (i >= 254) CHECK_EQ(-EINVAL, co_await try_host(name));
    }
}

static co_async void many_at_once(void) {
    co_scope {
        for (int i = 0; i < 300; i++)
            co_spawn expect(i % 2 ? "four.test" : "six.test", i % 2 ? "127.0.0.1" : "::1");
    }
}

static co_async void deadline_with_a_silent_server(void) {
    coax_stream *stream;
    int result;
    co_await run_beside_ticks(co_task(result = coax_connect(&stream, "silent.test:80")));
    CHECK_EQ(-ETIMEDOUT, result);
    CHECK(!stream);
}

static co_async void second_server(void) { co_await expect("four.test", "127.0.0.1"); }

static co_async void cancel_between_the_two_answers(void) {
    co_scope {
        co_spawn expect("only-a.test", "127.0.0.4");
        int result;
        co_await run_beside_ticks(co_task(result = try_host("only-a.test")));
        CHECK_EQ(-ETIMEDOUT, result);
    }
}

/* Connecting */

static coax_address with_port(const char *host, int port) {
    coax_address address;
    sprintf(address.text, "%s:%d", host, port);
    return address;
}

static co_async void expect_to_reach(const char *name, const char *wanted) {
    coax_stream *stream;
    coax_address peer;
    CHECK_EQ(0, co_await coax_connect(&stream, name));
    CHECK_EQ(0, coax_peer_address(stream, &peer));
    CHECK_TEXT(wanted, peer.text);
    co_await coax_close(stream);
}

/* Returns a socket that is bound to the host and port, or -1 if those are taken. */
static int bind_to(const char *host, int *port) {
    struct addrinfo *place;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    CHECK_EQ(0, __real_getaddrinfo(host, "0", &hints, &place));
    struct sockaddr_in *address = (void *)place->ai_addr; /* IPv6 has its port in the same place */
    address->sin_port = htons(*port);
    int bound = socket(place->ai_family, SOCK_STREAM, 0);
    if (bind(bound, place->ai_addr, place->ai_addrlen) == 0) {
        CHECK_EQ(0, getsockname(bound, place->ai_addr, &place->ai_addrlen));
        *port = ntohs(address->sin_port);
    } else {
        CHECK_EQ(EADDRINUSE, errno);
        close(bound);
        bound = -1;
    }
    freeaddrinfo(place);
    return bound;
}

/* One port on both addresses of a name. Each refuses connections until it is made to listen. */
struct twins {
    coax_address named, addresses[2];
    int sockets[2];
};

static co_async struct twins reserve_twins(const char *name) {
    struct twins twins;
    coax_address hosts[2];
    CHECK_EQ(2, co_await coax_resolve_host(hosts, 2, name));
    int port;
    for (;;) {
        port = 0;
        twins.sockets[0] = bind_to(hosts[0].text, &port);
        twins.sockets[1] = bind_to(hosts[1].text, &port);
        if (twins.sockets[1] >= 0) break;
        close(twins.sockets[0]);
    }
    twins.named = with_port(name, port);
    CHECK_EQ(2, co_await coax_resolve(twins.addresses, 2, twins.named.text));
    return twins;
}

static void release_twins(const struct twins *twins) {
    close(twins->sockets[0]);
    close(twins->sockets[1]);
}

static co_async void only_one_address_listens(const char *name, int which) {
    struct twins twins = co_await reserve_twins(name);
    co_defer release_twins(&twins);
    coax_stream *stream;
    CHECK_EQ(-ECONNREFUSED, co_await coax_connect(&stream, twins.named.text));
    CHECK(!stream);
    CHECK_EQ(0, listen(twins.sockets[which], 1));
    co_await expect_to_reach(twins.named.text, twins.addresses[which].text);
}

/* With its backlog full, a listener ignores whoever connects. Returns the socket that fills it. */
static int make_silent(int bound) {
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    CHECK_EQ(0, listen(bound, 0));
    CHECK_EQ(0, getsockname(bound, (struct sockaddr *)&address, &size));
    int filler = socket(address.ss_family, SOCK_STREAM, 0);
    CHECK_EQ(0, connect(filler, (struct sockaddr *)&address, size));
    return filler;
}

static co_async void first_address_is_silent(const char *name) {
    struct twins twins = co_await reserve_twins(name);
    co_defer release_twins(&twins);
    int filler = make_silent(twins.sockets[0]);
    co_defer close(filler);
    coax_stream *stream;
    int result;
    co_await run_beside_ticks(co_task(result = coax_connect(&stream, twins.named.text)));
    CHECK_EQ(-ETIMEDOUT, result);

    CHECK_EQ(0, listen(twins.sockets[1], 1));
    int64_t start = coax_now();
    co_await expect_to_reach(twins.named.text, twins.addresses[1].text);
    CHECK(coax_now() - start >= 250 * MS);
}

static co_async void cancelled_connect(coax_sweep *sweep) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.3:0", &address);
    coax_address named = with_port("two.test", coax_listener_port(listener));
    coax_stream *stream;
    int result;
    co_await coax_sweep_run(sweep, co_task(result = coax_connect(&stream, named.text)));
    CHECK(result == 0 || (result == -ECANCELED && sweep->was_cancelled));
    CHECK_EQ(!result, stream != NULL);
    co_await coax_close(stream);
    coax_listener_close(listener);
}

#ifndef ON_CARES
/* A lookup that was given up on keeps its socket until the system's resolver gives up too. */
#undef RUN
#define RUN(call) (puts(#call), CHECK_EQ(0, coax_run(co_task(call))))
#endif

int main(int argc, char **argv) {
    CHECK_EQ(3, argc);
    working_port = (int)strtol(argv[1], NULL, 10);
    silent_port = (int)strtol(argv[2], NULL, 10);
    CHECK_EQ(0, __nss_configure_lookup("hosts", "dns"));
    choose_servers(false);
    RUN(names());
    RUN(no_server_is_asked());
    RUN(many_at_once());
    RUN(only_one_address_listens("two.test", 0));
    RUN(only_one_address_listens("two.test", 1));
    RUN(first_address_is_silent("two.test"));
    if (has_ipv6()) {
        RUN(only_one_address_listens("both.test", 0));
        RUN(only_one_address_listens("both.test", 1));
        RUN(only_one_address_listens("localhost", 0));
        RUN(only_one_address_listens("localhost", 1));
        RUN(first_address_is_silent("both.test"));
    }
    RUN(sweep_cancellation(cancelled_connect));
    RUN(cancel_between_the_two_answers());
    choose_servers(true);
    RUN(second_server());
    choose_servers(false);
    RUN(deadline_with_a_silent_server());
}
