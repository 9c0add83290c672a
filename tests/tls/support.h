/* What the TLS tests share. They run in the folder that certificates.sh has filled. */
#ifndef COAX_TESTS_TLS_SUPPORT_H
#define COAX_TESTS_TLS_SUPPORT_H

#include "io/support.h"

#include <coax/tls.h>

#include <openssl/ssl.h>

#define OPTIONS(...) (&(coax_tls_options){__VA_ARGS__})

/* A client that trusts ca.crt, and a server for localhost. */
static coax_tls_config *client, *server;

/* The sweeps shake hands hundreds of times, and a system may prefer a slower group. */
static inline int be_quick(SSL_CTX *context, void *data) {
    (void)data;
    return SSL_CTX_set1_groups_list(context, "X25519") ? 0 : -EINVAL;
}

static inline co_async void load_configs(void) {
    coax_tls_options of_client = {.ca_file = "ca.crt", .customize = be_quick};
    coax_tls_options of_server = {.certificate_file = "server.pem", .customize = be_quick};
    CHECK_EQ(0, co_await coax_tls_client_config(&client, &of_client));
    CHECK_EQ(0, co_await coax_tls_server_config(&server, &of_server));
}

static inline void free_configs(void) {
    coax_tls_config_free(client);
    coax_tls_config_free(server);
}

static inline co_async void secure(struct pair pair) {
    int accepted;
    co_scope {
        accepted = co_spawn coax_tls_start_server(pair.far, server);
        CHECK_EQ(0, co_await coax_tls_start_client(pair.near, "localhost", client));
    }
    CHECK_EQ(0, accepted);
}

static inline co_async struct pair open_secure_pair(void) {
    struct pair pair = co_await open_bare_pair(TCP);
    co_await secure(pair);
    return pair;
}

static inline co_async int echo(coax_stream *peer, void *config) {
    co_try co_await coax_tls_start_server(peer, config);
    co_try co_await coax_copy(peer, peer);
    return 0;
}

static inline co_async void serve_echo(coax_listener *listener, coax_tls_config *config) {
    coax_server_options options = {.data = config, .ignore_signals = true};
    CHECK_EQ(0, co_await coax_serve(listener, echo, &options));
}

static inline co_async void exchange(coax_stream *stream) {
    co_await say(stream, "ping");
    co_await hear(stream, "ping");
}

static inline co_async void visit_echo(const char *address, coax_tls_config *config) {
    coax_stream *stream;
    CHECK_EQ(0, co_await coax_tls_connect(&stream, address, config));
    co_await exchange(stream);
    CHECK_EQ(0, co_await coax_close(stream));
}

#endif
