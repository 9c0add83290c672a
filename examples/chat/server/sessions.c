#include "server/sessions.h"

#include "common/system.h"
#include "server/connection.h"
#include "server/delivery.h"
#include "server/presence.h"

#include <string.h>

/* The hash has a secret key, so that nobody can choose names that crowd one bucket. */
static struct connections *bucket_of(struct worker *worker, const char *name) {
    int64_t key[crypto_shorthash_KEYBYTES / sizeof(int64_t)] = {worker->server->id};
    uint64_t hash;
    crypto_shorthash((unsigned char *)&hash, (const unsigned char *)name, strlen(name),
                     (const unsigned char *)key);
    return &worker->roster[hash % ROSTER_BUCKETS];
}

co_async int session_begin(struct connection *connection, struct token_hash token) {
    struct worker *worker = connection->worker;
    co_try co_await await_caught_up(connection);

    uint64_t logouts = worker->feed.logouts;
    if (!co_try co_await store_find_login(worker->db, token, &connection->login,
                                          &connection->delivered))
        return 0;
    connection->is_logged_in = connection->is_behind = true;
    LIST_INSERT_HEAD(bucket_of(worker, connection->login.name), connection, in_roster);
    presence_note_change(worker, connection->login.name);
    if (worker->feed.logouts == logouts) return 1;

    /* A logout went by before the feed could find this connection, perhaps of this token. */
    int found = co_await store_find_login(worker->db, token, &(struct login){0}, &(int64_t){0});
    if (found <= 0) session_end(connection);
    return found;
}

void session_end(struct connection *connection) {
    if (!connection->is_logged_in) return;
    connection->is_logged_in = connection->is_behind = false;
    LIST_REMOVE(connection, in_roster);
    presence_note_change(connection->worker, connection->login.name);
}

void session_revoke(struct connection *connection, const char *reason) {
    session_end(connection);
    notify(connection, "logged_out", reason);
}

bool has_rights(struct connection *connection) {
    if (connection->is_logged_in && wall_clock() >= connection->login.expires)
        session_revoke(connection, "the token has expired");
    return connection->is_logged_in;
}

co_generator struct connection *connections_of(struct worker *worker, const char *name) {
    struct connection *next = LIST_FIRST(bucket_of(worker, name));
    for (struct connection *connection; (connection = next);) {
        next = LIST_NEXT(connection, in_roster);
        if (strcmp(connection->login.name, name) == 0) co_yield connection;
    }
}

bool is_online_here(struct worker *worker, const char *name) {
    co_for (struct connection *connection, connections_of(worker, name))
        if (has_rights(connection)) return true;
    return false;
}
