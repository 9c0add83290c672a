/* The handshake. Steps of it can compute for milliseconds and look for issuers on disk, so those
 * run on the blocking pool. There OpenSSL writes to memory, and the loop sends that afterwards. */
#include "errors.h"
#include "session.h"

#include <errno.h>
#include <openssl/x509v3.h>
#include <string.h>

enum { STEPS_AT_ONCE = 2 };

/* So that a burst of handshakes takes neither the whole pool nor the loop's processor. */
static _Thread_local coax_semaphore steps = {.permits = STEPS_AT_ONCE};

/* New handshakes queue here first, so that those under way do not wait behind them all. */
static _Thread_local coax_semaphore first_steps = {.permits = STEPS_AT_ONCE};

static int expect_host(SSL *ssl, const char *host) {
    X509_VERIFY_PARAM *checks = SSL_get0_param(ssl);
    /* SNI is not for addresses. */
    if (X509_VERIFY_PARAM_set1_ip_asc(checks, host)) return 0;
    X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    bool is_set =
        X509_VERIFY_PARAM_set1_host(checks, host, 0) && SSL_set_tlsext_host_name(ssl, host);
    return is_set ? 0 : -EINVAL;
}

static int begin(struct coax__tls *self) {
    coax_tls_config *config = self->config;
    if (!config) co_try coax__tls_default_config(&config);
    self->ssl = SSL_new(config->contexts[0]);
    if (!self->ssl) return -ENOMEM;
    SSL_set_bio(self->ssl, coax__tls_new_bio(self), BIO_new(BIO_s_mem()));
    if (!SSL_get_rbio(self->ssl) || !SSL_get_wbio(self->ssl)) return -ENOMEM;
    if (config->is_server) SSL_set_accept_state(self->ssl);
    else SSL_set_connect_state(self->ssl);
    return config->is_server ? 0 : expect_host(self->ssl, self->host);
}

static char *subject_of(const X509 *certificate) {
    BIO *text = BIO_new(BIO_s_mem());
    co_defer BIO_free(text);
    unsigned long form = XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB;
    if (!text || X509_NAME_print_ex(text, X509_get_subject_name(certificate), 0, form) < 0)
        return NULL;
    char *bytes;
    long size = BIO_get_mem_data(text, &bytes);
    return strndup(size ? bytes : "", (size_t)size);
}

static int note_outcome(struct coax__tls *self) {
    const unsigned char *protocol;
    unsigned size;
    SSL_get0_alpn_selected(self->ssl, &protocol, &size);
    if (size && !(self->protocol = strndup((const char *)protocol, size))) return -ENOMEM;
    const X509 *certificate = SSL_get0_peer_certificate(self->ssl);
    bool is_verified = certificate && SSL_get_verify_result(self->ssl) == X509_V_OK;
    return is_verified && !(self->peer_subject = subject_of(certificate)) ? -ENOMEM : 0;
}

/* Returns 0 when the handshake is complete, -EAGAIN if it needs input, or an error. */
static int step(struct coax__tls *self) {
    co_defer coax__tls_clear_errors();
    if (!self->ssl) co_try begin(self);
    coax__tls_clear_errors();
    int result = SSL_do_handshake(self->ssl);
    if (result == 1) return note_outcome(self);
    int failure = coax__tls_failure(self->ssl, result);
    return failure ? failure : -COAX_ETLS_HUNG_UP;
}

/* A failure to send shows at the next read or write. It must not fail the handshake: a client that
 * has sent its data and gone does not take the session tickets. */
static void send_output(struct coax__tls *self) {
    BIO *output = self->ssl ? SSL_get_wbio(self->ssl) : NULL;
    if (!output) return;
    char *bytes;
    long size = BIO_get_mem_data(output, &bytes);
    if (size) coax_send(self->below, bytes, (size_t)size);
    BIO_reset(output);
}

static co_async int step_on_pool(struct coax__tls *self) {
    co_try co_await coax_semaphore_acquire(&steps);
    int result;
    co_offload { result = step(self); }
    coax_semaphore_release(&steps);
    send_output(self);
    return result;
}

static co_async int first_step_on_pool(struct coax__tls *self) {
    co_try co_await coax_semaphore_acquire(&first_steps);
    co_defer coax_semaphore_release(&first_steps);
    return co_await step_on_pool(self);
}

/* After our own Finished only the peer's can come, unless we have asked for a certificate. */
static bool is_next_step_cheap(const struct coax__tls *self) {
    return SSL_get_finished(self->ssl, &(char){0}, 1) &&
           (self->host || SSL_get_verify_mode(self->ssl) == SSL_VERIFY_NONE);
}

static int step_here(struct coax__tls *self) {
    int result = step(self);
    send_output(self);
    return result;
}

/* Only the peer's delays count, or a burst would time out in our own queue. */
static co_async int receive_in_time(struct coax__tls *self, int64_t *left_ns) {
    int64_t start = coax_now();
    co_defer *left_ns -= coax_now() - start;
    co_timeout (*left_ns) { return co_await coax__tls_receive(self, -COAX_ETLS_HUNG_UP); }
}

static co_async int exchange_messages(struct coax__tls *self) {
    int64_t left_ns =
        self->config ? self->config->handshake_timeout_ns : COAX__TLS_HANDSHAKE_TIMEOUT_NS;
    /* A client that says nothing costs a server next to nothing. */
    if (!self->host) co_try co_await receive_in_time(self, &left_ns);
    int result = co_await first_step_on_pool(self);
    while (result == -EAGAIN) {
        co_try co_await receive_in_time(self, &left_ns);
        result = is_next_step_cheap(self) ? step_here(self) : co_await step_on_pool(self);
    }
    return result;
}

co_async int coax__tls_shake_hands(struct coax__tls *self) {
    self->has_begun = true;
    int error = co_await exchange_messages(self);
    if (error) {
        if (error != coax_cancelled()) self->error = error;
        return error;
    }
    BIO *bio = SSL_get_rbio(self->ssl);
    SSL_set_bio(self->ssl, bio, bio);
    self->error = 0;
    return 0;
}
