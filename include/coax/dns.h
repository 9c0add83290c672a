/* Looking up host names without blocking the loop. coax_connect does this by itself.
 *
 * These hold for both calls:
 * Returns: how many results were stored, from 1 to `capacity`, in the order in which to try them;
 *          -COAX_EDNS_NOT_FOUND; -COAX_EDNS_FAILED; -EINVAL for text of the wrong form or
 *          a capacity of 0; or the system's error.
 * Threads: any loop.
 * Cancel:  safe, and prompt. */
#ifndef COAX_DNS_H
#define COAX_DNS_H

#include <coax/net.h>

/* Turns "example.org:80" into addresses such as "[2001:db8::1]:80" and "192.0.2.1:80". Any other
 * address of coax/net.h gives itself. */
co_async int coax_resolve(coax_address *out, size_t capacity, const char *address);

/* The same without ports or brackets, as other libraries want it: "example.org" gives "2001:db8::1"
 * and "192.0.2.1". An IP address, with or without brackets, gives itself. */
co_async int coax_resolve_host(coax_address *out, size_t capacity, const char *host);

#endif
