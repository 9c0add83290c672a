/* chat-server. docs/chat.md is the manual, and has a tour of these files. */
#include "common/system.h"
#include "common/text.h"
#include "server/connection.h"
#include "server/hints.h"
#include "server/passwords.h"
#include "server/worker.h"

#include <stdlib.h>
#include <sys/stat.h>

/* What is not for clients: the database's connections and files, Redis, and the loop's own. */
enum { DESCRIPTORS_PER_LOOP = 48 };

static size_t room_for_connections(int threads) {
    size_t limit = descriptor_limit(), others = (size_t)threads * DESCRIPTORS_PER_LOOP;
    return limit > 2 * others ? limit - others : limit / 2;
}

static int explain(int error, const char *attempt, const char *subject) {
    if (error) report("cannot %s %s: %s", attempt, subject, coax_strerror(error));
    return error;
}

static co_async int load_certificate(struct server *server) {
    coax_tls_options files = {.certificate_file = server->options.tls_certificate,
                              .key_file = server->options.tls_key};
    if (!files.certificate_file) return 0;
    return explain(co_await coax_tls_server_config(&server->tls, &files),
                   "use the key with the certificate", files.certificate_file);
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
    server.connections_max = room_for_connections(server.options.threads);
    randombytes_buf(&server.id, sizeof server.id);
    server.id &= INT64_MAX / 2;
    return co_await run(&server);
}
