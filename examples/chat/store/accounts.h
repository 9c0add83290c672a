/* Users, their tokens and their failed logins. Times are those of wall_clock. Each call returns 0,
 * or 1 or 0 if it looks for something, or the database's error. */
#ifndef CHAT_STORE_ACCOUNTS_H
#define CHAT_STORE_ACCOUNTS_H

#include "common/protocol.h"

#include <coax/sql.h>
#include <sodium.h>

/* Returns: also -COAX_ESQL_UNIQUE, if the name is taken. */
co_async int store_add_user(coax_sql *db, const char *name, const char *password_hash);

/* password_hash may be NULL. */
co_async int store_find_user(coax_sql *db, const char *name,
                             char password_hash[crypto_pwhash_STRBYTES]);

/* Only the client knows a token. The database knows its hash. */
struct token {
    char text[65];
};

struct token_hash {
    unsigned char bytes[crypto_generichash_BYTES];
};

struct token_hash hash_token(coax_view text);
struct token_hash make_token(struct token *out);

/* What a token stands for. */
struct login {
    int64_t expires;
    int64_t acked; /* the last seq that the user has acknowledged */
    char name[NAME_SIZE_MAX + 1];
};

/* The load tool runs it too. */
#define FIND_LOGIN_SQL                                                                             \
    "SELECT t.name, t.expires, a.seq FROM chat_tokens t"                                           \
    " LEFT JOIN chat_acks a ON a.name = t.name WHERE t.hash = $1 AND t.expires > $2"

co_async int store_new_token(coax_sql *db, struct token *out, const char *name, int64_t expires);

co_async int store_find_login(coax_sql *db, struct login *out, struct token_hash token);

co_async int store_remove_token(coax_sql *db, coax_view token_hash);

/* Each failure of a subject adds `penalty` to the time that it takes for all to be forgotten. */
co_async int store_add_failure(coax_sql *db, const char *subject, int64_t penalty);

/* Returns: how long that time still is. */
co_async int64_t store_penalty_left(coax_sql *db, const char *subject);

co_async int store_remove_expired(coax_sql *db);

#endif
