/* Reading, writing and ending a TLS stream. */
#include "errors.h"
#include "session.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define LINGER_LOOK_MAX_NS (64 * COAX_MILLISECOND)

co_async int coax__tls_receive(struct coax__tls *self, int at_end) {
    return co_try co_await coax_read_some(self->below, &self->input) ? 0 : at_end;
}

static bool has_input(const struct coax__tls *self) {
    return self->input.size || SSL_pending(self->ssl);
}

static co_async int await_input(void *state) {
    struct coax__tls *self = state;
    if (self->error || self->peer_has_ended || has_input(self)) return 0;
    return co_await coax__tls_receive(self, -COAX_ETLS_TRUNCATED);
}

/* Takes all the records that have arrived, so that the stream sees pipelined requests as such. */
static co_async ptrdiff_t decrypt(void *state, void *buf, size_t capacity) {
    struct coax__tls *self = state;
    size_t total = 0;
    coax__tls_clear_errors();
    while (total < capacity && !self->error && !self->peer_has_ended && has_input(self)) {
        size_t size;
        if (SSL_read_ex(self->ssl, (char *)buf + total, capacity - total, &size)) {
            total += size;
            continue;
        }
        int failure = coax__tls_failure(self->ssl, 0);
        if (!failure) self->peer_has_ended = true;
        else if (failure != -EAGAIN) self->error = failure;
    }
    if (total || self->peer_has_ended) return (ptrdiff_t)total;
    return self->error ? self->error : -EAGAIN;
}

static co_async int encrypt_and_send(void *state, const void *buf, size_t size) {
    struct coax__tls *self = state;
    if (self->error) return self->error;
    coax__tls_clear_errors();
    if (SSL_write(self->ssl, buf, (int)size) > 0) return co_await coax_flush(self->below);
    int failure = coax__tls_failure(self->ssl, 0);
    return self->error = failure && failure != -EAGAIN ? failure : -COAX_ETLS;
}

/* The handshake is the first flush. As such it keeps writers out, and a close can cancel it. */
static co_async int flush(void *state) {
    struct coax__tls *self = state;
    if (!self->has_begun) return co_await coax__tls_shake_hands(self);
    return self->error ? self->error : co_await coax_flush(self->below);
}

/* Ending */

static void send_close_notify(struct coax__tls *self) {
    if (self->ending_size) return;
    BIO *output = SSL_get_wbio(self->ssl);
    uint64_t before = BIO_number_written(output);
    SSL_shutdown(self->ssl);
    coax__tls_clear_errors();
    self->ending_size = (unsigned)(BIO_number_written(output) - before);
}

/* Each write was flushed, so a peer that has gone has missed no more than the close_notify. */
static int unless_peer_has_gone(int error) {
    return error == -EPIPE || error == -ECONNRESET || error == -ENOTCONN ? 0 : error;
}

static co_async int shut_down(void *state) {
    struct coax__tls *self = state;
    if (self->error) return self->error;
    co_try coax_cancelled();
    send_close_notify(self);
    int error = co_await coax_shutdown(self->below);
    /* The close_notify goes out by itself, so it is too late to cancel. */
    return error == coax_cancelled() ? 0 : unless_peer_has_gone(error);
}

static bool has_unacknowledged_data(const struct coax__tls *self) {
    enum { FIN_SIZE = 1 };
    int descriptor = coax_descriptor(self->below);
    int size, protocol;
    return ioctl(descriptor, SIOCOUTQ, &size) == 0 && size > (int)self->ending_size + FIN_SIZE &&
           getsockopt(descriptor, SOL_SOCKET, SO_PROTOCOL, &protocol,
                      &(socklen_t){sizeof protocol}) == 0 &&
           protocol == IPPROTO_TCP;
}

/* A TLS peer sends what the program knows nothing of: session tickets, and its close_notify. If
 * they reach a closed socket, TCP resets it, and our data that is still on its way is lost. So the
 * socket stays open until the peer has that data or has finished. No event tells of the first. */
static co_async void linger(struct coax__tls *self) {
    bool is_over = self->peer_has_ended;
    for (int64_t ns = COAX_MILLISECOND; !is_over && has_unacknowledged_data(self);) {
        co_timeout (ns) {
            while (co_await coax__tls_receive(self, -ENODATA) == 0) continue;
            is_over = !coax_cancelled();
        }
        if (coax_cancelled()) return;
        if (ns < LINGER_LOOK_MAX_NS) ns *= 2;
    }
}

static void free_session(struct coax__tls *self) {
    SSL_free(self->ssl);
    coax_tls_config_free(self->config);
    free(self->host);
    free(self->protocol);
    free(self->peer_subject);
    free(self);
}

/* After an error there is no close_notify, so that the peer sees a truncated stream. */
static co_async int end_session(void *state, int error) {
    struct coax__tls *self = state;
    co_defer free_session(self);
    if (!error && !self->error) {
        send_close_notify(self);
        if (co_await coax_shutdown(self->below) == 0) co_await linger(self);
    }
    if (error || self->error || coax_cancelled())
        coax_set_option(self->below, COAX_CLOSE_TIMEOUT, 0);
    return unless_peer_has_gone(co_await coax_close(self->below));
}

const coax_transport coax__tls_layer = {
    .read = decrypt,
    .await_input = await_input,
    .write = encrypt_and_send,
    .flush = flush,
    .shutdown = shut_down,
    .close = end_session,
};
