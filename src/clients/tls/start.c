/* Starting TLS on a stream, and asking about it afterwards. */
#include "session.h"

#include <errno.h>
#include <string.h>

enum { HOST_SIZE_MAX = 253 };

/* Takes from "name:443", "[fe80::1%eth0]:443", "::1" or "name." what a certificate would say.
 * Returns its size, which is 0 if there is none. */
static size_t find_host(const char **text) {
    const char *host = *text;
    if (!host || strncmp(host, "unix:", strlen("unix:")) == 0) return 0;
    if (*host == '[') return strcspn(++*text, "%]");
    if (strchr(host, ':') != strrchr(host, ':')) return strcspn(host, "%");
    size_t size = strcspn(host, ":");
    return size && host[size - 1] == '.' ? size - 1 : size;
}

static int set_host(struct coax__tls *self, const char *host) {
    size_t size = find_host(&host);
    /* To OpenSSL, no name means any name, and ".example" means any below that. */
    if (!size || size > HOST_SIZE_MAX || *host == '.') return -EINVAL;
    self->host = strndup(host, size);
    return self->host ? 0 : -ENOMEM;
}

static co_async int start(coax_stream *s, coax_tls_config *config, bool is_server,
                          const char *host) {
    struct coax__tls *self = calloc(1, sizeof *self);
    if (!self) return -ENOMEM;
    /* This comes first, so that a caller who overlooks an error cannot go on in plain text. */
    int error = coax_add_layer(s, &self->below, &coax__tls_layer, self);
    if (error) {
        free(self);
        return error;
    }
    self->error = -ENOTCONN;
    if (is_server != (config && config->is_server)) error = -EINVAL;
    else if (!is_server) error = set_host(self, host);
    self->has_begun = error;
    if (error) return error;
    if (config) atomic_fetch_add(&config->users, 1);
    self->config = config;
    return co_await coax_flush(s);
}

co_async int coax_tls_start_client(coax_stream *s, const char *host, coax_tls_config *config) {
    return co_await start(s, config, false, host);
}

co_async int coax_tls_start_server(coax_stream *s, coax_tls_config *config) {
    return co_await start(s, config, true, NULL);
}

co_async int coax_tls_connect(coax_stream **out, const char *address, coax_tls_config *config) {
    *out = NULL;
    if (config) atomic_fetch_add(&config->users, 1);
    co_defer coax_tls_config_free(config);
    coax_stream *s;
    co_try co_await coax_connect(&s, address);
    int error = co_await coax_tls_start_client(s, address, config);
    if (error) co_await coax_close(s);
    else *out = s;
    return error;
}

/* Until the handshake is over, another thread may be changing the session. */
static const struct coax__tls *session_of(const coax_stream *s) {
    static const struct coax__tls none;
    const struct coax__tls *self = coax_transport_state(s, &coax__tls_layer);
    return self && self->error != -ENOTCONN ? self : &none;
}

const char *coax_tls_protocol(const coax_stream *s) { return session_of(s)->protocol; }

const char *coax_tls_peer_subject(const coax_stream *s) { return session_of(s)->peer_subject; }

struct ssl_st *coax_tls_native(const coax_stream *s) {
    return session_of(s)->ssl;
}

const char *coax_tls_server_name(const coax_stream *s) {
    const SSL *ssl = coax_tls_native(s);
    return ssl ? SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name) : NULL;
}
