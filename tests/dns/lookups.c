/* lookups PORT SILENT_PORT: the names are those of name_server.py, which listens on PORT. */
#include "io/support.h"
#include "io/sweep.h"
#include "ticks.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <nss.h>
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
    CHECK_EQ(0, res_init());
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

static co_async void only_one_address_listens(const char *name, const char *wanted) {
    coax_address address;
    coax_listener *listener = listening(wanted, &address);
    coax_address named = with_port(name, coax_listener_port(listener));
    co_await expect_to_reach(named.text, address.text);
    coax_listener_close(listener);
    coax_stream *stream;
    CHECK_EQ(-ECONNREFUSED, co_await coax_connect(&stream, named.text));
    CHECK(!stream);
}

/* With its backlog full, a listener ignores whoever connects. */
struct black_hole {
    int listener, filler, port;
};

static struct black_hole dig_black_hole(const char *host) {
    struct addrinfo *place;
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    CHECK_EQ(0, __real_getaddrinfo(host, "0", &hints, &place));
    struct black_hole hole = {socket(place->ai_family, SOCK_STREAM, 0),
                              socket(place->ai_family, SOCK_STREAM, 0), 0};
    CHECK_EQ(0, bind(hole.listener, place->ai_addr, place->ai_addrlen));
    CHECK_EQ(0, listen(hole.listener, 0));
    CHECK_EQ(0, getsockname(hole.listener, place->ai_addr, &place->ai_addrlen));
    CHECK_EQ(0, connect(hole.filler, place->ai_addr, place->ai_addrlen));
    hole.port = ntohs(((struct sockaddr_in *)(void *)place->ai_addr)->sin_port);
    freeaddrinfo(place);
    return hole;
}

static co_async void first_address_is_silent(const char *name) {
    coax_address hosts[2];
    CHECK_EQ(2, co_await coax_resolve_host(hosts, 2, name));
    struct black_hole hole = dig_black_hole(hosts[0].text);
    coax_address named = with_port(name, hole.port);
    coax_stream *stream;
    int result;
    co_await run_beside_ticks(co_task(result = coax_connect(&stream, named.text)));
    CHECK_EQ(-ETIMEDOUT, result);

    CHECK_EQ(2, co_await coax_resolve(hosts, 2, named.text));
    coax_address second;
    coax_listener *listener = listening(hosts[1].text, &second);
    int64_t start = coax_now();
    co_await expect_to_reach(named.text, second.text);
    CHECK(coax_now() - start >= 250 * MS);
    coax_listener_close(listener);
    close(hole.filler);
    close(hole.listener);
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
    RUN(only_one_address_listens("two.test", "127.0.0.2:0"));
    RUN(only_one_address_listens("two.test", "127.0.0.3:0"));
    RUN(only_one_address_listens("both.test", "127.0.0.1:0"));
    RUN(only_one_address_listens("localhost", "localhost:0"));
    RUN(first_address_is_silent("two.test"));
    if (has_ipv6()) {
        RUN(only_one_address_listens("both.test", "[::1]:0"));
        RUN(only_one_address_listens("localhost", "[::1]:0"));
        RUN(first_address_is_silent("both.test"));
    }
    RUN(sweep_cancellation(cancelled_connect));
    RUN(cancel_between_the_two_answers());
    choose_servers(true);
    RUN(second_server());
    choose_servers(false);
    RUN(deadline_with_a_silent_server());
}
