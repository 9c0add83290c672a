/* Outgoing connections. */
#define _GNU_SOURCE
#include "dns/lookup.h"
#include "io/stream.h"

#include <unistd.h>

#define HEAD_START_NS (250 * COAX_MILLISECOND) /* RFC 8305 */
#define BACKLOG_RETRY_NS (5 * COAX_MILLISECOND)

static bool is_connected(int descriptor) {
    struct coax__address peer = COAX__ADDRESS_TO_FILL;
    return getpeername(descriptor, &peer.any, &peer.size) == 0;
}

static co_async int finish_connecting(int descriptor) {
    coax_watch *watch;
    co_try coax_watch_open(&watch, descriptor);
    co_defer coax_watch_close(watch);
    int result = co_await coax_watch_wait(watch, COAX_WRITABLE);
    /* The peer may have the connection already, so success wins over cancellation. */
    if (result < 0) return is_connected(descriptor) ? 0 : result;
    return -co_try coax__socket_option(descriptor, SO_ERROR);
}

static co_async int connect_socket(int descriptor, const struct coax__address *address) {
    for (;;) {
        int error = coax__int_or_errno(connect(descriptor, &address->any, address->size));
        if (error == -EINPROGRESS) return co_await finish_connecting(descriptor);
        if (error != -EAGAIN || address->any.sa_family != AF_UNIX) return error;
        /* A Unix socket's backlog is full, and no event will say when it has room. */
        co_try co_await coax_sleep(BACKLOG_RETRY_NS);
    }
}

static co_async int connect_to(coax_stream **out, const struct coax__address *address) {
    int descriptor = co_try coax__open_socket(address, SOCK_STREAM);
    int error = co_await connect_socket(descriptor, address);
    if (error) close(descriptor);
    else *out = coax__new_stream(descriptor, coax__kind_of(address));
    return error;
}

struct race {
    coax_scope *scope;
    coax_event has_failure;
    coax_stream *winner;
    int error;
};

/* A host without a route for one family says nothing about the server. */
static bool is_telling(int error) {
    return error && error != -ENETUNREACH && error != -EADDRNOTAVAIL && error != -EAFNOSUPPORT;
}

static co_async void run_in_race(struct race *race, const struct coax__address *address) {
    coax_stream *stream;
    int error = co_await connect_to(&stream, address);
    if (error) {
        if (!is_telling(race->error)) race->error = error;
        coax_event_set(&race->has_failure);
    } else if (race->winner) {
        co_await coax_close(stream);
    } else {
        race->winner = stream;
        coax_cancel(race->scope);
    }
}

/* Each address starts when the one before has had its head start, or as soon as one has failed. */
static co_async int connect_to_name(coax_stream **out, const char *address) {
    struct coax__addresses found;
    co_try co_await coax__resolve_name(&found, address);
    struct race race = {0};
    co_scope {
        race.scope = co_this_scope;
        for (int i = 0; i < found.count && !coax_cancelled(); i++) {
            coax_event_clear(&race.has_failure);
            co_spawn run_in_race(&race, &found.items[i]);
            co_timeout (HEAD_START_NS) { co_await coax_event_wait(&race.has_failure); }
        }
    }
    *out = race.winner;
    if (race.winner) return 0;
    co_try coax_cancelled();
    return race.error;
}

co_async int coax_connect(coax_stream **out, const char *address) {
    *out = NULL;
    co_try co_await coax_checkpoint();
    struct coax__address parsed;
    int error = coax__parse_numeric_address(&parsed, address);
    if (error == -EINVAL) return co_await connect_to_name(out, address);
    return error ? error : co_await connect_to(out, &parsed);
}
