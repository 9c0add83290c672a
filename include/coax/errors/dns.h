/* Faults of name lookup, from 5000 to 5099. */
#ifndef COAX_ERRORS_DNS_H
#define COAX_ERRORS_DNS_H

#define COAX__DNS_ERRORS(X)                                                                        \
    X(COAX_EDNS_NOT_FOUND, 5000, "No such host")                                                   \
    X(COAX_EDNS_FAILED, 5001, "The name servers failed or did not answer")

#endif
