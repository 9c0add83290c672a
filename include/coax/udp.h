/* UDP, with the IP addresses of coax/net.h. Several tasks may send and receive at once.
 * Threads:   a socket belongs to the loop that made it.
 * Ownership: a socket is its opener's, until coax_udp_close. Buffers are borrowed for the call. */
#ifndef COAX_UDP_H
#define COAX_UDP_H

#include <coax/net.h>

typedef struct coax_udp coax_udp;

/* Opens a socket that is bound to an address, or one that talks to that address alone.
 * Returns: 0, or an error, with *out set to NULL. */
int coax_udp_bind(coax_udp **out, const char *address);
int coax_udp_connect(coax_udp **out, const char *address);

/* Gives the socket's own address. Returns 0 or an error. */
int coax_udp_address(const coax_udp *udp, coax_address *out);

/* For socket options, such as broadcast and multicast. Do not read or close it. */
int coax_udp_descriptor(const coax_udp *udp);

/* Receives one datagram and, unless `from` is NULL, who sent it.
 * Returns: its size, which may be 0; -EMSGSIZE if it was cut to fit; or another error.
 * Cancel:  safe. */
co_async ptrdiff_t coax_udp_receive(coax_udp *udp, void *buf, size_t capacity, coax_address *from);

/* Sends one datagram. `to` is NULL for a socket from coax_udp_connect.
 * Returns: 0 or an error.
 * Cancel:  safe. */
co_async int coax_udp_send(coax_udp *udp, const void *buf, size_t size, const char *to);

/* Frees the socket. Tasks that wait on it get -EBADF. NULL is allowed. */
void coax_udp_close(coax_udp *udp);

#endif
