/* Winsock calls that act at once. Each gives a negative errno value on failure, and -EAGAIN if it
 * would have to wait. A descriptor is a SOCKET, whose value always fits. */
#ifndef COAX_BACKEND_DIRECT_H
#define COAX_BACKEND_DIRECT_H

#include "backend/backend.h"

enum { COAX__PARTS_MAX = 64 };

/* Turns a Winsock or Win32 error code into coax's error. */
int coax__from_winsock(unsigned long code);

/* For the result of a Winsock call. */
int coax__int_or_errno(int result);

int coax__accept_now(const struct coax__handle *listener);

ptrdiff_t coax__receive_now(const struct coax__handle *stream, void *buffer, size_t capacity);

/* Takes up to COAX__PARTS_MAX parts. */
ptrdiff_t coax__send_parts_now(const struct coax__handle *stream, const coax_view *parts,
                               size_t count);

static inline ptrdiff_t coax__send_now(const struct coax__handle *stream, const char *bytes,
                                       size_t size) {
    return coax__send_parts_now(stream, &(coax_view){bytes, size}, 1);
}

#endif
