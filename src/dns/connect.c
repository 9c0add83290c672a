/* Connecting to a name, by a race between its addresses. */
#include "dns/lookup.h"
#include "io/system.h"

#define HEAD_START_NS (250 * COAX_MILLISECOND) /* RFC 8305 */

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
    int error = co_await coax__connect_to(&stream, address);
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
    return error ? error : co_await coax__connect_to(out, &parsed);
}
