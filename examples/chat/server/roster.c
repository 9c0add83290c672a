#include "server/roster.h"

#include <string.h>

/* First, so that a loop over all does not meet again a connection whose session it has ended. */
enum { STRANGERS = 0 };

/* The hash has a secret key, so that nobody can choose names that crowd one list. */
static struct connections *list_of(struct worker *worker, const char *name) {
    int64_t key[crypto_shorthash_KEYBYTES / sizeof(int64_t)] = {worker->server->id};
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name),
                     (const unsigned char *)key);
    return &worker->roster[1 + hash % ROSTER_BUCKETS];
}

void roster_add(struct connection *connection) {
    struct worker *worker = connection->worker;
    struct connections *list =
        connection->is_logged_in ? list_of(worker, connection->name) : &worker->roster[STRANGERS];
    LIST_INSERT_HEAD(list, connection, in_roster);
}

void roster_remove(struct connection *connection) { LIST_REMOVE(connection, in_roster); }

static co_generator struct connection *connections_on(struct connections *list) {
    for (struct connection *next = LIST_FIRST(list), *connection; (connection = next);) {
        next = LIST_NEXT(connection, in_roster);
        co_yield connection;
    }
}

co_generator struct connection *connections_of(struct worker *worker, const char *name) {
    co_for (struct connection *connection, connections_on(list_of(worker, name)))
        if (strcmp(connection->name, name) == 0) co_yield connection;
}

co_generator struct connection *all_connections(struct worker *worker) {
    for (size_t i = STRANGERS; i <= ROSTER_BUCKETS; i++)
        co_for (struct connection *connection, connections_on(&worker->roster[i]))
            co_yield connection;
}
