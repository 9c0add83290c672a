/* The server's state, from the outside in: the process, each of its loops, and each connection.
 * Loops share almost nothing. They meet in the database, just as separate servers do. */
#ifndef CHAT_SERVER_H
#define CHAT_SERVER_H

#include "server/options.h"
#include "store/accounts.h"

#include <coax.h>
#include <coax/sql.h>
#include <coax/tls.h>
#include <jansson.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

#define GRACE (3 * COAX_SECOND) /* for connections to end, once the server is stopping */

enum { ORIGIN_GROUPS = 1024, ROSTER_BUCKETS = 16384 };

/* A semaphore that all loops can use: to send is to take a place, and to receive frees it. */
typedef coax_channel(char) places;

struct server {
    struct options options;
    coax_address address;
    coax_tls_config *tls; /* or NULL */
    int64_t id;           /* random; its loops are the nodes from this number on */
    struct worker **workers;
    atomic_int workers_ready;

    places committing; /* one, so that the loops queue here and not in the database */
    places hashing;
    size_t hashers;
    char decoy_hash[crypto_pwhash_STRBYTES]; /* of a password that nobody knows */

    size_t connections_max;
    atomic_size_t connections, connections_from[ORIGIN_GROUPS];
};

LIST_HEAD(connections, connection);

/* Those of one group of origins, oldest first. See holds.h. */
struct holds {
    TAILQ_HEAD(, hold) queue;
    size_t size;
};

struct worker {
    struct server *server;
    coax_server_loop *loop;
    coax_sql *db;
    struct connections roster[1 + ROSTER_BUCKETS]; /* see roster.h */
    coax_semaphore hashing_turns[ORIGIN_GROUPS];
    bool is_draining;

    struct {
        struct holds by[ORIGIN_GROUPS];
        size_t size;
    } held;

    struct {
        STAILQ_HEAD(, write) queue;
        coax_event wake;
        coax_sql *writer; /* or NULL; the feed reads through it too, which keeps it in use */
        uint64_t keys_made;
        bool is_closed;
    } journal;

    struct {
        int64_t seq, stored_at; /* of the last entry that has been handed out */
        uint64_t logouts;
    } feed;

    struct {
        json_t *changed; /* a set of names */
        coax_event wake;
    } presence;

    coax_event has_news; /* for the other servers */
};

/* A local variable of the connection's own coroutine. The roster only runs through it. */
struct connection {
    struct worker *worker;
    coax_stream *peer;
    coax_scope *scope; /* of all its tasks */
    LIST_ENTRY(connection) in_roster;
    uint64_t origin;

    /* If is_logged_in */
    int64_t delivered; /* each of the user's messages up to this seq has been written or acked */
    int64_t expires;
    struct token_hash token;
    char name[NAME_SIZE_MAX + 1];

    bool is_logged_in : 1;                  /* but ask has_rights, which also looks at the clock */
    bool is_behind : 1, is_catching_up : 1; /* see delivery.h */
    bool is_logging_out : 1;                /* so it gets a reply, and no event */
    bool has_missed : 1;
    bool has_spoken : 1; /* since the last heartbeat */
    bool is_queue_watched : 1, is_evicted : 1;
    uint16_t started, begun, answered; /* counts of requests, which wrap */
    uint32_t bytes_in_progress;        /* of those started and not answered */
    coax_waitlist changed;             /* see await_change */
};

_Static_assert(sizeof(struct connection) <= 192, "an idle user would take a larger block");

/* A connection's tasks wait for each other in one place, and look again at whatever they need. */
static inline co_async int await_change(struct connection *connection) {
    return co_await coax_wait(&connection->changed, NULL);
}

static inline void announce_change(struct connection *connection) {
    coax_wake_all(&connection->changed, 0);
}

#endif
