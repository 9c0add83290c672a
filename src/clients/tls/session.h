/* The state of one TLS stream, which is a layer over the stream that it was before.
 *
 * OpenSSL never touches that stream or waits for it. It reads from a view of what has arrived, and
 * all that it writes is taken at once, so no call ever has to be repeated. */
#ifndef COAX_TLS_SESSION_H
#define COAX_TLS_SESSION_H

#include "config.h"

struct coax__tls {
    SSL *ssl; /* NULL until the handshake has something to do */
    coax_stream *below;
    coax_view input; /* read from below, and not yet by OpenSSL */
    int error;       /* why OpenSSL may not be called: there was no handshake, or a fatal error */
    unsigned ending_size; /* of our close_notify, once it is sent */
    bool has_begun, peer_has_ended;
    coax_tls_config *config; /* NULL for the default */
    char *host;              /* a client's */
    char *protocol, *peer_subject;
};

/* layer.c */

extern const coax_transport coax__tls_layer;

/* Waits for more input, once OpenSSL has had all. Returns 0; at_end; or another error. */
co_async int coax__tls_receive(struct coax__tls *self, int at_end);

/* handshake.c */

co_async int coax__tls_shake_hands(struct coax__tls *self);

/* bio.c */

/* A BIO that reads self->input, and writes to the send queue of self->below. NULL without memory.
 */
BIO *coax__tls_new_bio(struct coax__tls *self);

#endif
