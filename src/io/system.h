/* What streams and listeners need of a system, besides backend/direct.h and the socket calls that
 * are the same everywhere. Functions return 0, a descriptor or an error, unless they say otherwise.
 */
#ifndef COAX_IO_SYSTEM_H
#define COAX_IO_SYSTEM_H

#include "io/net/socket.h"

/* Non-blocking, and hidden from child processes. */
int coax__new_socket(int family, int type);

void coax__close_now(int descriptor);

int coax__make_non_blocking(int descriptor);

/* How long a connection is idle before keep-alive probes begin. */
int coax__set_idle_time(int descriptor, int seconds);

/* Each returns 1, 0 or an error. */
int coax__is_tcp(int descriptor);
int coax__is_write_only(int descriptor);

/* Succeeds beside an earlier server's last connections, but not beside a live listener. */
int coax__bind_listener(int descriptor, const struct coax__address *address);

/* Removes the file of a Unix socket that nobody listens on. Returns whether there was one. */
bool coax__remove_abandoned_file(const struct coax__address *address);

/* Sets *out only on success, which wins over a cancellation. */
co_async int coax__connect_to(coax_stream **out, const struct coax__address *address);

/* Gives back the memory of the whole pages among these bytes, which stay usable. */
void coax__discard_bytes(char *bytes, size_t size);

#endif
