#include "errors.h"

#include <coax.h>

#include <errno.h>
#include <stdbool.h>

static int from_verification(long result) {
    switch (result) {
    case X509_V_ERR_CERT_HAS_EXPIRED: return -COAX_ETLS_EXPIRED;
    case X509_V_ERR_CERT_NOT_YET_VALID: return -COAX_ETLS_NOT_YET_VALID;
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH: return -COAX_ETLS_WRONG_NAME;
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT:
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN: return -COAX_ETLS_UNKNOWN_ISSUER;
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT: return -COAX_ETLS_SELF_SIGNED;
    case X509_V_ERR_INVALID_PURPOSE: return -COAX_ETLS_WRONG_PURPOSE;
    case X509_V_ERR_EE_KEY_TOO_SMALL:
    case X509_V_ERR_CA_KEY_TOO_SMALL:
    case X509_V_ERR_CA_MD_TOO_WEAK: return -COAX_ETLS_WEAK;
    default: return -COAX_ETLS_BAD_CERTIFICATE;
    }
}

static int from_reason(const SSL *ssl, int reason) {
    switch (reason) {
    case SSL_R_CERTIFICATE_VERIFY_FAILED: return from_verification(SSL_get_verify_result(ssl));
    case SSL_R_HTTP_REQUEST:
    case SSL_R_HTTPS_PROXY_REQUEST: return -COAX_ETLS_NOT_TLS;
    case SSL_R_WRONG_VERSION_NUMBER:
    case SSL_R_UNKNOWN_PROTOCOL:
    case SSL_R_PACKET_LENGTH_TOO_LONG:
        return SSL_get_state(ssl) == TLS_ST_OK ? -COAX_ETLS_CORRUPT : -COAX_ETLS_NOT_TLS;
    case SSL_R_DECRYPTION_FAILED_OR_BAD_RECORD_MAC:
    case SSL_R_SSLV3_ALERT_BAD_RECORD_MAC: return -COAX_ETLS_CORRUPT;
    case SSL_R_UNSUPPORTED_PROTOCOL:
    case SSL_R_VERSION_TOO_LOW:
    case SSL_R_NO_SHARED_CIPHER:
    case SSL_R_NO_SHARED_SIGNATURE_ALGORITHMS:
    case SSL_R_NO_SUITABLE_KEY_SHARE:
    case SSL_R_TLSV1_ALERT_PROTOCOL_VERSION:
    case SSL_R_TLSV1_ALERT_INSUFFICIENT_SECURITY:
    case SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE: return -COAX_ETLS_INCOMPATIBLE;
    case SSL_R_NO_APPLICATION_PROTOCOL:
    case SSL_R_TLSV1_ALERT_NO_APPLICATION_PROTOCOL: return -COAX_ETLS_NO_PROTOCOL;
    case SSL_R_PEER_DID_NOT_RETURN_A_CERTIFICATE:
    case SSL_R_TLSV13_ALERT_CERTIFICATE_REQUIRED: return -COAX_ETLS_NO_CERTIFICATE;
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_REVOKED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_EXPIRED:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
    case SSL_R_TLSV1_ALERT_ACCESS_DENIED: return -COAX_ETLS_REJECTED;
    default: return -COAX_ETLS;
    }
}

int coax__tls_failure(const SSL *ssl, int result) {
    int kind = SSL_get_error(ssl, result);
    if (kind == SSL_ERROR_WANT_READ) return -EAGAIN;
    if (kind == SSL_ERROR_ZERO_RETURN) return 0;
    /* The last entry is the TLS layer's verdict. Earlier ones are those of what it called. */
    unsigned long error = ERR_peek_last_error();
    ERR_clear_error();
    return ERR_GET_LIB(error) == ERR_LIB_SSL ? from_reason(ssl, ERR_GET_REASON(error)) : -COAX_ETLS;
}

int coax__tls_file_failure(int bad_contents) {
    unsigned long error = ERR_peek_error();
    ERR_clear_error();
    int reason = ERR_GET_REASON(error);
    if (ERR_SYSTEM_ERROR(error)) return -reason;
    bool is_weak = reason == SSL_R_EE_KEY_TOO_SMALL || reason == SSL_R_CA_KEY_TOO_SMALL ||
                   reason == SSL_R_CA_MD_TOO_WEAK;
    return ERR_GET_LIB(error) == ERR_LIB_SSL && is_weak ? -COAX_ETLS_WEAK : bad_contents;
}
