#ifndef COAX_TLS_CONFIG_H
#define COAX_TLS_CONFIG_H

#include <coax/tls.h>

#include <openssl/ssl.h>
#include <stdatomic.h>
#include <stdbool.h>

#define COAX__TLS_HANDSHAKE_TIMEOUT_NS (10 * COAX_SECOND)

struct coax_tls_config {
    atomic_size_t users;
    bool is_server;
    int64_t handshake_timeout_ns;
    unsigned char *protocols; /* as on the wire: each name after a byte with its length */
    unsigned protocols_size;
    size_t context_count;
    SSL_CTX *contexts[]; /* one for each identity */
};

/* Gives the config of a client without options, which is never freed. The first call blocks. */
int coax__tls_default_config(coax_tls_config **out);

#endif
