/* Faults of TLS, from 5100 to 5199. */
#ifndef COAX_ERRORS_TLS_H
#define COAX_ERRORS_TLS_H

#define COAX__TLS_ERRORS(X)                                                                        \
    X(COAX_ETLS, 5100, "TLS protocol error")                                                       \
    X(COAX_ETLS_TRUNCATED, 5101, "TLS stream truncated: it ended without close_notify")            \
    X(COAX_ETLS_NOT_TLS, 5102, "The peer does not speak TLS")                                      \
    X(COAX_ETLS_HUNG_UP, 5103, "The peer hung up during the TLS handshake")                        \
    X(COAX_ETLS_INCOMPATIBLE, 5104, "No TLS version, cipher or certificate suits both sides")      \
    X(COAX_ETLS_NO_PROTOCOL, 5105, "No application protocol (ALPN) in common with the peer")       \
    X(COAX_ETLS_CORRUPT, 5106, "A TLS record was altered on its way")                              \
    X(COAX_ETLS_EXPIRED, 5110, "The peer's certificate has expired")                               \
    X(COAX_ETLS_NOT_YET_VALID, 5111, "The peer's certificate is not yet valid")                    \
    X(COAX_ETLS_WRONG_NAME, 5112,                                                                  \
      "The peer's certificate does not match the host name or address")                            \
    X(COAX_ETLS_UNKNOWN_ISSUER, 5113, "The peer's certificate has an unknown issuer")              \
    X(COAX_ETLS_SELF_SIGNED, 5114, "The peer's certificate is self-signed and not trusted")        \
    X(COAX_ETLS_WRONG_PURPOSE, 5115, "The peer's certificate is not for this purpose")             \
    X(COAX_ETLS_WEAK, 5116, "A certificate's key or signature is too weak")                        \
    X(COAX_ETLS_BAD_CERTIFICATE, 5117, "The peer's certificate is not valid")                      \
    X(COAX_ETLS_NO_CERTIFICATE, 5118, "A client certificate is required, and none was sent")       \
    X(COAX_ETLS_REJECTED, 5119, "The peer rejected our certificate")                               \
    X(COAX_ETLS_CA_FILE, 5130, "The CA file is not a PEM file of certificates")                    \
    X(COAX_ETLS_CERTIFICATE_FILE, 5131, "The certificate file is not a PEM file of certificates")  \
    X(COAX_ETLS_KEY_FILE, 5132, "The key file has no PEM private key")                             \
    X(COAX_ETLS_KEY_PASSWORD, 5133, "The private key's password is missing or wrong")              \
    X(COAX_ETLS_KEY_MISMATCH, 5134, "The private key does not belong to the certificate")

#endif
