/* Registering, logging in and out, and asking who is online. */
#include "common/system.h"
#include "server/journal.h"
#include "server/operations.h"
#include "server/passwords.h"
#include "server/presence.h"
#include "server/sessions.h"
#include "server/throttle.h"

#include <string.h>

static int get_credentials(struct request *request, const char **name, coax_view *password) {
    co_try get_name(request, "name", NAME_SIZE_MAX, name);
    co_try get_text(request, "password", PASSWORD_SIZE_MAX, password);
    return password->size ? 0 : refuse(request, "\"password\" is empty");
}

static co_async int add_user(struct request *request, const char *name, coax_view password) {
    struct connection *connection = request->connection;
    if (co_try co_await store_find_user(connection->worker->db, name, NULL))
        return -COAX_ESQL_UNIQUE;
    char hash[crypto_pwhash_STRBYTES];
    co_try co_await begin_hashing(connection);
    int error = co_await hash_password(hash, password);
    end_hashing(connection);
    if (error) return refuse(request, TRY_AGAIN "the server is out of memory");
    return co_await store_add_user(connection->worker->db, name, hash);
}

co_async int op_register(struct request *request) {
    const char *name;
    coax_view password;
    co_try get_credentials(request, &name, &password);
    int result = co_await add_user(request, name, password);
    return result == -COAX_ESQL_UNIQUE ? refuse(request, "the name is already taken") : result;
}

/* The limit is checked and counted within the turn, so parallel guesses cannot outrun it. */
static co_async int check_password(struct request *request, const char *name, coax_view password) {
    struct worker *worker = request->connection->worker;
    co_try co_await begin_hashing(request->connection);
    co_defer end_hashing(request->connection);
    co_try co_await throttle_check(request, name);

    char hash[crypto_pwhash_STRBYTES];
    bool exists = co_try co_await store_find_user(worker->db, name, hash);
    if (co_await is_password(exists ? hash : worker->server->decoy_hash, password) && exists)
        return 0;
    co_try co_await throttle_count_failure(request, name);
    return refuse(request, "wrong name or password");
}

static co_async int begin_session(struct request *request, coax_view token) {
    if (co_try co_await session_begin(request->connection, hash_token(token))) return 0;
    return refuse(request, "the token is unknown or has expired");
}

co_async int op_login(struct request *request) {
    struct worker *worker = request->connection->worker;
    const char *name;
    coax_view password;
    session_end(request->connection);
    co_try get_credentials(request, &name, &password);
    co_try co_await check_password(request, name, password);

    struct token token;
    int64_t expires = wall_clock() + worker->server->options.token_seconds * INT64_C(1000);
    co_try co_await store_new_token(worker->db, &token, name, expires);
    co_try co_await begin_session(request, (coax_view){token.text, strlen(token.text)});
    reply_with(request, "token", json_string(token.text));
    return 0;
}

co_async int op_resume(struct request *request) {
    coax_view token;
    session_end(request->connection);
    co_try get_text(request, "token", PASSWORD_SIZE_MAX, &token);
    co_try co_await begin_session(request, token);
    reply_with(request, "name", json_string(request->connection->name));
    return 0;
}

/* Through the log, it reaches the token's connections on every server. If that fails, the token may
 * still be good, so the session stays and the client can ask again. */
co_async int op_logout(struct request *request) {
    struct connection *connection = request->connection;
    struct entry logout = {.kind = ENTRY_LOGOUT,
                           .target = connection->name,
                           .body = {(const char *)&connection->token, sizeof connection->token}};
    connection->is_logging_out = true;
    co_defer connection->is_logging_out = false;
    co_try accept_verdict(request, co_await journal_append(connection, logout));
    session_end(connection);
    return 0;
}

co_async int op_presence(struct request *request) {
    const char *name;
    co_try get_name(request, "name", NAME_SIZE_MAX, &name);
    bool is_online = co_try co_await presence_of(request->connection->worker, name);
    reply_with(request, "online", json_boolean(is_online));
    return 0;
}
