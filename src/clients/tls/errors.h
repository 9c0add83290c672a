/* From OpenSSL's error queue to coax's codes. The queue belongs to the thread, so nothing may be
 * awaited between a call of OpenSSL and the look at its errors, and each of these empties it. */
#ifndef COAX_TLS_ERRORS_H
#define COAX_TLS_ERRORS_H

#include <openssl/err.h>
#include <openssl/ssl.h>

/* Before a call: what other code left there would be taken for its error. */
static inline void coax__tls_clear_errors(void) {
    if (ERR_peek_error()) ERR_clear_error();
}

/* Why a call on the connection gave `result`: -EAGAIN if it needs input, 0 at the peer's
 * close_notify, or an error. */
int coax__tls_failure(const SSL *ssl, int result);

/* Why a file could not be loaded: the system's error, -COAX_ETLS_WEAK, or else `bad_contents`. */
int coax__tls_file_failure(int bad_contents);

#endif
