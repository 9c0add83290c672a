/* Argon2id, off the loop. Each hash takes 64 MiB, so only a few run at once in the process. */
#ifndef CHAT_PASSWORDS_H
#define CHAT_PASSWORDS_H

#include "server/server.h"

size_t count_hashers(void);

/* Waits for the right to hash. No origin has more in the common queue than can run at once, so one
 * that floods delays the others by a single round.
 * Returns: 0, and then end_hashing must follow; or the cancellation. */
co_async int begin_hashing(struct connection *connection);
void end_hashing(struct connection *connection);

/* Returns: 0 or -ENOMEM. */
co_async int hash_password(char out[crypto_pwhash_STRBYTES], coax_view password);
co_async bool is_password(const char *hash, coax_view password);

/* Checking a password against the decoy makes an unknown name take as long as a known one. */
co_async int make_decoy_hash(struct server *server);

#endif
