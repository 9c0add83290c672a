/* Listening and connecting. An address is text: "127.0.0.1:80", "localhost:80", "[::1]:80",
 * "[fe80::1%eth0]:80", "unix:/path" or, in Linux's abstract namespace, "unix:@name". coax_connect
 * also takes host names. To the other calls "localhost" is 127.0.0.1, and any other name must go
 * through coax_resolve first. Anything else gives -EINVAL.
 * Threads:   a listener belongs to the loop that made it.
 * Ownership: a listener is its maker's, until coax_listener_close. Address texts are not kept. */
#ifndef COAX_NET_H
#define COAX_NET_H

#include <coax/stream.h>

typedef struct coax_listener coax_listener;

typedef struct coax_address {
    char text[120];
} coax_address;

/* Listens on an address. Port 0 takes a free one, and "[::]" takes IPv4 connections too. A Unix
 * socket's file replaces one that nobody listens on, and is removed when the listener is closed.
 * Within a second of the program's first call, it blocks while the address is in use, since a
 * server that was just killed may not have let go of it yet.
 * Returns: 0, or an error, with *out set to NULL. */
int coax_listen(coax_listener **out, const char *address);

/* Makes a listener of a socket that is listening already, such as one from a service manager.
 * Returns:   0; -EINVAL if it is not listening; or the system's error.
 * Ownership: on success the descriptor is the listener's. */
int coax_listener_adopt(coax_listener **out, int descriptor);

/* Returns: the port; 0 for a Unix socket; or an error. */
int coax_listener_port(const coax_listener *listener);

/* Gives the address in a form that coax_connect takes. Returns 0 or an error. */
int coax_listener_address(const coax_listener *listener, coax_address *out);

/* Gives up the address at once. From then on coax_accept gives -EBADF, also to tasks that wait in
 * it. The listener must still be closed. */
void coax_listener_stop(coax_listener *listener);

/* Stops the listener if need be, and frees it. NULL is allowed. */
void coax_listener_close(coax_listener *listener);

/* Waits for a connection. Passing faults, such as having no descriptor left, are waited out.
 * Several tasks may wait at once. On io_uring a call can take the kernel's whole backlog, for later
 * calls to have; to bound the number of descriptors, use coax_serve.
 * Returns:   0, or an error, with *out set to NULL.
 * Ownership: the stream is the caller's, to be closed by coax_close.
 * Cancel:    safe. No connection is lost. */
co_async int coax_accept(coax_listener *listener, coax_stream **out);

/* Connects to an address, or to "name:port". A name's IPv6 and IPv4 addresses race in turns, each
 * starting 250 ms after the last, or as soon as one has failed.
 * Returns:   0, or an error, which may be one of coax/dns.h, with *out set to NULL.
 * Ownership: the stream is the caller's, to be closed by coax_close.
 * Cancel:    safe. If the connection was made first, the call succeeds. */
co_async int coax_connect(coax_stream **out, const char *address);

/* Give the two ends of a socket stream. A Unix socket without a name is "unix:".
 * Returns: 0, or the system's error. */
int coax_local_address(const coax_stream *s, coax_address *out);
int coax_peer_address(const coax_stream *s, coax_address *out);

#endif
