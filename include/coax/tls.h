/* TLS 1.2 and 1.3 on OpenSSL. Link with -lcoax-tls.
 *
 * A TLS stream is a coax_stream, and coax/stream.h and coax/view.h hold for it. Only the peer's
 * coax_shutdown or coax_close (close_notify) ends its input cleanly: after any other end, reads
 * give -COAX_ETLS_TRUNCATED or the connection's error. coax/errors/tls.h names the other faults. */
#ifndef COAX_TLS_H
#define COAX_TLS_H

#include <coax.h>

COAX__BEGIN_DECLARATIONS

struct ssl_st;     /* OpenSSL's SSL */
struct ssl_ctx_st; /* and SSL_CTX */

/* A client's or a server's certificates and settings. It never changes.
 * Threads: any number may use it at once. */
typedef struct coax_tls_config coax_tls_config;

typedef struct coax_tls_identity {
    const char *certificate_file;
    const char *key_file;
} coax_tls_identity;

/* Files are PEM. What is left zero has its default. */
typedef struct coax_tls_options {
    /* The only issuers to trust. A client without it trusts the system's. A server with it demands
     * a certificate of each client. */
    const char *ca_file;

    const char *certificate_file; /* our own, followed by its intermediates; a server needs one */
    const char *key_file;         /* certificate_file */
    const char *key_password;     /* for encrypted keys */

    /* ALPN names, best first, as in "h2,http/1.1". A server refuses a client that offers only
     * others, and accepts one that offers none. */
    const char *protocols;

    /* A server presents the first certificate that is valid for the name that the client asks for
     * (SNI), trying certificate_file before these; if none is, certificate_file. */
    const coax_tls_identity *more_identities;
    size_t more_identity_count;

    int64_t handshake_timeout_ns; /* of waiting for the peer, in all; 10 s */

    _Bool client_certificate_optional; /* a server with ca_file also accepts clients without one */
    _Bool insecure_skip_verification;  /* a client accepts any server, and so any impostor */

    /* For OpenSSL's other settings. It is called last, on the blocking pool, for each identity's
     * context, and returns 0 or an error. Handshake callbacks may run on that pool too. */
    int (*customize)(struct ssl_ctx_st *context, void *data);
    void *data;
} coax_tls_options;

/* These read the files, on the blocking pool. A client's options may be NULL.
 * Returns:   0; the system's error for a file that cannot be read; one of coax/errors/tls.h for
 *            what is in it; -EINVAL for options that make no sense. On failure *out is NULL.
 * Ownership: the options are not kept. The config is the caller's, for coax_tls_config_free.
 * Cancel:    safe. Once begun, loading runs to its end. */
co_async int coax_tls_client_config(coax_tls_config **out, const coax_tls_options *options);
co_async int coax_tls_server_config(coax_tls_config **out, const coax_tls_options *options);

/* Streams and handshakes that use the config keep it for as long as they need. NULL is allowed. */
void coax_tls_config_free(coax_tls_config *config);

/* coax_connect to "host:port", then coax_tls_start_client for that host.
 * Returns:   0, or an error of either, with *out set to NULL.
 * Ownership: the stream is the caller's, to be closed by coax_close.
 * Cancel:    safe. */
co_async int coax_tls_connect(coax_stream **out, const char *address, coax_tls_config *config);

/* These turn a connected stream into a TLS stream, in place, and shake hands. The stream may have
 * been used before, as for STARTTLS: its unsent output goes out as it is, and its unread input
 * counts as part of the handshake. No other task may be in a call on it.
 *
 * A client checks the server's chain, and that its certificate is for `host`: a name or an IP
 * address, with or without a port. A NULL config stands for that of NULL options, loaded once.
 * In TLS 1.3 a client learns that its own certificate was refused only from its first read.
 *
 * Returns:   0; one of coax/errors/tls.h; -ETIMEDOUT after handshake_timeout_ns; -EINVAL for a bad
 *            host or the other side's config; or the connection's error.
 * Ownership: the stream remains the caller's to close, whatever the result.
 * Cancel:    not safe. After any failure but -EBUSY, the stream can only be closed. */
co_async int coax_tls_start_client(coax_stream *s, const char *host, coax_tls_config *config);
co_async int coax_tls_start_server(coax_stream *s, coax_tls_config *config);

/* What the handshake settled. Each gives NULL if there is none or the stream is not TLS.
 * Ownership: the stream's, until it is closed. */

/* The ALPN name that was agreed. */
const char *coax_tls_protocol(const coax_stream *s);

/* The name that the client asked for (SNI). On a server it is the peer's text, and unchecked. */
const char *coax_tls_server_name(const coax_stream *s);

/* The subject of the peer's certificate, if that was verified, as in "CN=alice,O=Example": RFC 2253
 * form, in UTF-8. */
const char *coax_tls_peer_subject(const coax_stream *s);

/* For asking OpenSSL more. Do not read, write or shut down through it. */
struct ssl_st *coax_tls_native(const coax_stream *s);

COAX__END_DECLARATIONS

#endif
