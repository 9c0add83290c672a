/* Being logged in. */
#ifndef CHAT_SESSIONS_H
#define CHAT_SESSIONS_H

#include "server/server.h"

/* Logs in a connection that is not, if the token is good. It is then behind: see delivery.h.
 * Returns: 1; 0 if the token is unknown or has expired; or an error. */
co_async int session_begin(struct connection *connection, struct token_hash token);

/* Harmless if the connection is not logged in. */
void session_end(struct connection *connection);

/* The same, and tells the peer why. */
void session_revoke(struct connection *connection, const char *reason);

/* Whether the connection is logged in. Revokes a session that has expired. */
bool has_rights(struct connection *connection);

bool is_online_here(struct worker *worker, const char *name);

#endif
