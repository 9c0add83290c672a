/* chat-server. docs/chat.md is the manual, and has a tour of these files. */
#include "common/system.h"
#include "common/text.h"
#include "server/connection.h"
#include "server/hints.h"
#include "server/passwords.h"
#include "server/worker.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* What is not for clients, besides the database's connections: its files, Redis, the loop's own. */
enum { DESCRIPTORS_PER_LOOP = 38 };

static size_t room_for_connections(const struct options *options) {
    size_t limit = descriptor_limit();
    size_t others = (size_t)options->threads * DESCRIPTORS_PER_LOOP + options->db_connections;
    return limit > 2 * others ? limit - others : limit / 2;
}

static int check_readable(const char *file) {
    return explain(access(file, R_OK) ? -errno : 0, "read", file);
}

static co_async int load_certificate(struct server *server) {
    const char *certificate = server->options.tls_certificate, *key = server->options.tls_key;
    if (!certificate) return 0;
    /* Loading gives the system's error without saying for which file. */
    co_try check_readable(certificate);
    co_try check_readable(key);
    coax_tls_options files = {.certificate_file = certificate, .key_file = key};
    int error = co_await coax_tls_server_config(&server->tls, &files);
    if (error == -COAX_ETLS_KEY_FILE || error == -COAX_ETLS_KEY_PASSWORD ||
        error == -COAX_ETLS_KEY_MISMATCH)
        return explain(error, "use the key", key);
    return explain(error, "use the certificate", certificate);
}

static co_async int run(struct server *server) {
    const struct options *options = &server->options;
    co_try co_await load_certificate(server);
    co_defer coax_tls_config_free(server->tls);
    if (options->redis) co_try co_await hints_check(options->redis);

    coax_listener *listener;
    co_try explain(coax_listen(&listener, options->listen), "listen on", options->listen);
    co_defer coax_listener_close(listener);
    co_try coax_listener_address(listener, &server->address);
    umask(S_IRWXG | S_IRWXO); /* for SQLite's files, but not for a Unix socket */

    server->workers = allocate(options->threads * sizeof *server->workers);
    co_defer free(server->workers);
    server->committing = coax_channel_new_shared(char, 1);
    co_defer coax_channel_free(server->committing);
    server->hashing = coax_channel_new_shared(char, server->hashers);
    co_defer coax_channel_free(server->hashing);
    co_try co_await make_decoy_hash(server);

    return co_await coax_serve(listener, serve_connection,
                               &(coax_server_options){.data = server,
                                                      .each_loop = run_worker,
                                                      .threads = options->threads,
                                                      .connections_max = server->connections_max,
                                                      .grace_ns = GRACE});
}

co_async int main(int argc, char **argv) {
    struct server server = {.options = parse_options(argc, argv), .hashers = count_hashers()};
    co_try prepare_process();
    server.connections_max = room_for_connections(&server.options);
    randombytes_buf(&server.id, sizeof server.id);
    server.id &= INT64_MAX / 2;
    return co_await run(&server);
}
