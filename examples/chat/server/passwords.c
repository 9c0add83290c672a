#include "server/passwords.h"

#include "server/origins.h"

#include <coax/threads.h>
#include <errno.h>

enum { HASHERS_MAX = 4 };

size_t count_hashers(void) {
    int cores = coax_usable_cores();
    return cores < HASHERS_MAX ? cores : HASHERS_MAX;
}

static coax_semaphore *turns_of(struct connection *connection) {
    return &connection->worker->hashing_turns[origin_group(connection->origin)];
}

co_async int begin_hashing(struct connection *connection) {
    coax_set_deadline(connection->scope, COAX_NEVER); /* this silence is not the client's */
    co_try co_await coax_semaphore_acquire(turns_of(connection));
    int error = co_await coax_channel_send(connection->worker->server->hashing, 0);
    if (error) coax_semaphore_release(turns_of(connection));
    return error;
}

void end_hashing(struct connection *connection) {
    coax_channel_try_receive(connection->worker->server->hashing, &(char){0});
    coax_semaphore_release(turns_of(connection));
}

co_async int hash_password(char out[crypto_pwhash_STRBYTES], coax_view password) {
    int failed;
    co_offload {
        failed = crypto_pwhash_str_alg(
            out, password.data, password.size, crypto_pwhash_OPSLIMIT_INTERACTIVE,
            crypto_pwhash_MEMLIMIT_INTERACTIVE, crypto_pwhash_ALG_ARGON2ID13);
    }
    return failed ? -ENOMEM : 0;
}

co_async bool is_password(const char *hash, coax_view password) {
    bool matches;
    co_offload { matches = crypto_pwhash_str_verify(hash, password.data, password.size) == 0; }
    return matches;
}

co_async int make_decoy_hash(struct server *server) {
    char secret[32];
    randombytes_buf(secret, sizeof secret);
    return co_await hash_password(server->decoy_hash, (coax_view){secret, sizeof secret});
}
