/* Faults of TLS, from 5100 to 5199. */
#ifndef COAX_ERRORS_TLS_H
#define COAX_ERRORS_TLS_H

#define COAX__TLS_ERRORS(X) X(COAX_ETLS, 5100, "TLS protocol error")

#endif
