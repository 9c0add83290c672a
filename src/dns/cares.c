/* Lookups on c-ares. Each has a channel to itself. So cancelling one is destroying its channel,
 * each query has a fresh source port, and changes to resolv.conf apply at once. */
#define _GNU_SOURCE
#define CARES_NO_DEPRECATED
#include "dns/lookup.h"

#include <ares.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>

/* c-ares doubles the wait with each round of the servers: 7.5 s in all for one that is silent. */
enum { FIRST_TRY_MS = 500, TRIES = 4 };

/* Some servers never answer for IPv6, and c-ares keeps back the IPv4 answer until it gives up. So
 * once a lost packet has had its second chance, IPv4 is asked for by itself. */
#define IPV4_ALONE_AFTER_NS (FIRST_TRY_MS * COAX_MILLISECOND * 3 / 2)

struct lookup {
    ares_channel channel;
    struct coax__addresses *found;
    int result; /* COAX_PENDING until it is settled */
};

static int error_of(int status) {
    switch (status) {
    case ARES_SUCCESS: return 0;
    case ARES_ENOTFOUND:
    case ARES_ENODATA: return -COAX_EDNS_NOT_FOUND;
    case ARES_EBADNAME:
    case ARES_EBADSTR: return -EINVAL;
    case ARES_ENOMEM: return -ENOMEM;
    default: return -COAX_EDNS_FAILED;
    }
}

static void on_addresses(void *data, int status, int timeouts, struct ares_addrinfo *answer) {
    (void)timeouts;
    struct lookup *lookup = data;
    if (lookup->result == COAX_PENDING && status == ARES_SUCCESS) {
        for (const struct ares_addrinfo_node *node = answer->nodes; node; node = node->ai_next)
            coax__add_address(lookup->found, node->ai_addr);
        if (lookup->found->count) lookup->result = 0;
    }
    if (answer) ares_freeaddrinfo(answer);
}

static void on_last_word(void *data, int status, int timeouts, struct ares_addrinfo *answer) {
    struct lookup *lookup = data;
    on_addresses(lookup, status, timeouts, answer);
    if (lookup->result == COAX_PENDING) lookup->result = error_of(status ? status : ARES_ENODATA);
}

static void ask(struct lookup *lookup, const char *name, int family, ares_addrinfo_callback done) {
    struct ares_addrinfo_hints hints = {.ai_flags = getauxval(AT_SECURE) ? 0 : ARES_AI_ENVHOSTS,
                                        .ai_family = family};
    ares_getaddrinfo(lookup->channel, name, NULL, &hints, done, lookup);
}

static void initialise_library(void) { ares_library_init(ARES_LIB_INIT_ALL); }

static int open_channel(ares_channel *out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise_library);
    struct ares_options options = {.timeout = FIRST_TRY_MS, .tries = TRIES};
    co_try error_of(ares_init_options(out, &options, ARES_OPT_TIMEOUTMS | ARES_OPT_TRIES));
    const char *servers = secure_getenv("COAX_DNS_SERVERS");
    int error = servers && *servers ? error_of(ares_set_servers_ports_csv(*out, servers)) : 0;
    if (error) ares_destroy(*out);
    return error;
}

static int64_t time_to_next_try(ares_channel channel, int64_t limit) {
    struct timeval left;
    if (!ares_timeout(channel, NULL, &left)) return limit;
    int64_t ns = left.tv_sec * COAX_SECOND + left.tv_usec * COAX_MICROSECOND;
    return ns < limit ? ns : limit;
}

/* Waits for a socket or a timeout, and tells c-ares. */
static co_async int advance(ares_channel channel, int64_t wait_limit) {
    ares_socket_t sockets[ARES_GETSOCK_MAXNUM];
    unsigned wanted = (unsigned)ares_getsock(channel, sockets, ARES_GETSOCK_MAXNUM);
    int ready[ARES_GETSOCK_MAXNUM];
    int winner;
    co_race (&winner) {
        for (int i = 0; i < ARES_GETSOCK_MAXNUM; i++) {
            int events = (wanted >> i & 1 ? COAX_READABLE : 0) |
                         (wanted >> i >> ARES_GETSOCK_MAXNUM & 1 ? COAX_WRITABLE : 0);
            if (!events) break;
            ready[i] = co_spawn coax_wait_descriptor(sockets[i], events);
        }
        co_spawn coax_sleep(time_to_next_try(channel, wait_limit));
    }
    co_try coax_cancelled();
    bool has_event =
        winner < ARES_GETSOCK_MAXNUM && (wanted >> winner & (1U | 1U << ARES_GETSOCK_MAXNUM));
    int events = has_event ? co_try ready[winner] : 0;
    ares_process_fd(channel, events & COAX_READABLE ? sockets[winner] : ARES_SOCKET_BAD,
                    events & COAX_WRITABLE ? sockets[winner] : ARES_SOCKET_BAD);
    return 0;
}

co_async int coax__look_up(struct coax__addresses *out, const char *name) {
    struct lookup lookup = {.found = out, .result = COAX_PENDING};
    co_try open_channel(&lookup.channel);
    co_defer ares_destroy(lookup.channel);

    ask(&lookup, name, AF_UNSPEC, on_last_word);
    int64_t end_of_patience = coax_now() + IPV4_ALONE_AFTER_NS;
    while (lookup.result == COAX_PENDING && coax_now() < end_of_patience)
        co_try co_await advance(lookup.channel, end_of_patience - coax_now());
    if (lookup.result == COAX_PENDING) ask(&lookup, name, AF_INET, on_addresses);
    while (lookup.result == COAX_PENDING) co_try co_await advance(lookup.channel, COAX_NEVER);
    return lookup.result;
}
