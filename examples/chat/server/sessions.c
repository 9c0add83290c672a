#include "server/sessions.h"

#include "common/system.h"
#include "server/delivery.h"
#include "server/output.h"
#include "server/presence.h"
#include "server/roster.h"

#include <string.h>

static void set_logged_in(struct connection *connection, bool is_logged_in) {
    roster_remove(connection);
    connection->is_logged_in = connection->is_behind = is_logged_in;
    roster_add(connection);
    presence_note_change(connection->worker, connection->name);
}

co_async int session_begin(struct connection *connection, struct token_hash token) {
    struct worker *worker = connection->worker;
    co_try co_await await_caught_up(connection);

    uint64_t logouts = worker->feed.logouts;
    struct login login;
    if (!co_try co_await store_find_login(worker->db, &login, token)) return 0;
    connection->token = token;
    connection->expires = login.expires;
    connection->delivered = login.acked;
    memcpy(connection->name, login.name, sizeof login.name);
    set_logged_in(connection, true);
    if (worker->feed.logouts == logouts) return 1;

    /* A logout went by before the feed could find this connection, perhaps of this token. */
    int found = co_await store_find_login(worker->db, &login, token);
    if (found <= 0) session_end(connection);
    return found;
}

void session_end(struct connection *connection) {
    if (connection->is_logged_in) set_logged_in(connection, false);
}

void session_revoke(struct connection *connection, const char *reason) {
    session_end(connection);
    if (!connection->is_logging_out) notify(connection, "logged_out", reason);
}

bool has_rights(struct connection *connection) {
    if (connection->is_logged_in && wall_clock() >= connection->expires)
        session_revoke(connection, "the token has expired");
    return connection->is_logged_in;
}

bool is_online_here(struct worker *worker, const char *name) {
    co_for (struct connection *connection, connections_of(worker, name))
        if (has_rights(connection)) return true;
    return false;
}
