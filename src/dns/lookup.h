/* Asking the hosts file and the name servers. The build has one of cares.c and pool.c. */
#ifndef COAX_DNS_LOOKUP_H
#define COAX_DNS_LOOKUP_H

#include "io/net/socket.h"

enum { COAX__NAME_SIZE = 256, COAX__ADDRESSES_MAX = 32 };

struct coax__addresses {
    int count;
    struct coax__address items[COAX__ADDRESSES_MAX];
};

/* Adds to *out, which starts empty, at least one address of the name, best first.
 * Returns 0 or an error of coax/dns.h. */
co_async int coax__look_up(struct coax__addresses *out, const char *name);

/* Leaves out repeats, and keeps room for the other family. */
void coax__add_address(struct coax__addresses *list, const struct sockaddr *address);

/* The addresses of "name:port", with the families taking turns. -EINVAL for any other text. */
co_async int coax__resolve_name(struct coax__addresses *out, const char *address);

#endif
