/* What the IOCP back end shares with the other Windows files. */
#ifndef COAX_WINDOWS_IOCP_H
#define COAX_WINDOWS_IOCP_H

#include "io/net/socket.h"
#include "platform/platform.h"

/* Windows takes a whole send however large, once it has any room, so a stalled peer would hold that
 * much of the system's memory and no writer would wait. */
enum { COAX__SEND_SIZE_MAX = 256 * 1024 };

/* Returns 0, and sets *result and wakes the waiters when the attempt has ended, at the latest when
 * the stream is detached; or an error. */
int coax__start_connecting(struct coax__backend *backend, struct coax__handle *stream,
                           const struct coax__address *address, int *result);

#endif
