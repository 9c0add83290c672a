#include "store/accounts.h"

#include "common/system.h"
#include "store/statements.h"

#include <stdio.h>
#include <string.h>

co_async int store_add_user(coax_sql *db, const char *name, const char *password_hash) {
    return co_await coax_sql_query(db, NULL, "INSERT INTO chat_users VALUES ($1, $2)", name,
                                   password_hash);
}

co_async int store_find_user(coax_sql *db, const char *name,
                             char password_hash[crypto_pwhash_STRBYTES]) {
    coax_sql_result user;
    co_try co_await coax_sql_query(db, &user,
                                   "SELECT password_hash FROM chat_users WHERE name = $1", name);
    if (user.count && password_hash)
        snprintf(password_hash, crypto_pwhash_STRBYTES, "%s", coax_sql_text(user.rows[0], 0));
    return had_rows(&user);
}

struct token_hash hash_token(coax_view text) {
    struct token_hash hash;
    crypto_generichash(hash.bytes, sizeof hash.bytes, (const unsigned char *)text.data, text.size,
                       NULL, 0);
    return hash;
}

struct token_hash make_token(struct token *out) {
    unsigned char secret[sizeof out->text / 2];
    randombytes_buf(secret, sizeof secret);
    sodium_bin2hex(out->text, sizeof out->text, secret, sizeof secret);
    return hash_token((coax_view){out->text, strlen(out->text)});
}

co_async int store_new_token(coax_sql *db, struct token *out, const char *name, int64_t expires) {
    struct token_hash hash = make_token(out);
    return co_await coax_sql_query(db, NULL, "INSERT INTO chat_tokens VALUES ($1, $2, $3)",
                                   coax_sql_bytes(&hash, sizeof hash), name, expires);
}

co_async int store_find_login(coax_sql *db, struct login *out, struct token_hash token) {
    coax_sql_result found;
    co_try co_await coax_sql_query(db, &found, FIND_LOGIN_SQL, coax_sql_bytes(&token, sizeof token),
                                   wall_clock());
    if (found.count) {
        snprintf(out->name, sizeof out->name, "%s", coax_sql_text(found.rows[0], 0));
        out->expires = coax_sql_int(found.rows[0], 1);
        out->acked = coax_sql_int(found.rows[0], 2);
    }
    return had_rows(&found);
}

co_async int store_remove_token(coax_sql *db, coax_view token_hash) {
    return co_await coax_sql_query(db, NULL, "DELETE FROM chat_tokens WHERE hash = $1",
                                   coax_sql_bytes(token_hash.data, token_hash.size));
}

#define ADD_FAILURE(on_conflict, greatest)                                                         \
    "INSERT INTO chat_failures VALUES ($1, $2) " on_conflict " clear_at = " greatest               \
    "(chat_failures.clear_at + $3, $2)"

co_async int store_add_failure(coax_sql *db, const char *subject, int64_t penalty) {
    const char *sql = by_dialect(db, ADD_FAILURE("ON CONFLICT (subject) DO UPDATE SET", "MAX"),
                                 ADD_FAILURE("ON CONFLICT (subject) DO UPDATE SET", "GREATEST"),
                                 ADD_FAILURE("ON DUPLICATE KEY UPDATE", "GREATEST"));
    return co_await coax_sql_query(db, NULL, sql, subject, wall_clock() + penalty, penalty);
}

co_async int64_t store_penalty_left(coax_sql *db, const char *subject) {
    coax_sql_result found;
    co_try co_await coax_sql_query(
        db, &found, "SELECT clear_at FROM chat_failures WHERE subject = $1", subject);
    co_defer coax_sql_result_free(&found);
    int64_t left = found.count ? coax_sql_int(found.rows[0], 0) - wall_clock() : 0;
    return left > 0 ? left : 0;
}

co_async int store_remove_expired(coax_sql *db) {
    int64_t now = wall_clock();
    co_try co_await coax_sql_query(db, NULL, "DELETE FROM chat_tokens WHERE expires < $1", now);
    return co_await coax_sql_query(db, NULL, "DELETE FROM chat_failures WHERE clear_at < $1", now);
}
