/* Inside a watch, for the objects that are built on one: each begins with it, and shares its life.
 */
#ifndef COAX_IO_WATCH_H
#define COAX_IO_WATCH_H

#include "io/driver.h"

struct coax_watch {
    struct coax__handle handle;
    size_t object_size;
};

/* Returns a zeroed object of that size that begins with a watch. I/O must have started. */
void *coax__new_watch(int descriptor, size_t object_size);

/* Waits once, for a user of the watch. Returns events, which may be others or none; or an error. */
static inline co_async int coax__poll_watch(coax_watch *watch, int events) {
    struct coax__backend *backend = coax__this_backend();
    int result = backend->poll(backend, &watch->handle, events);
    if (result == -EAGAIN) result = co_await coax_wait(&watch->handle.waiters, NULL);
    return coax__unless_closed(&watch->handle, result);
}

/* For the owner, and for whoever has called coax__add_user. */
void coax__leave_watch(coax_watch *watch);

/* Closes the watch, and its descriptor as well. */
void coax__close_with_descriptor(coax_watch *watch);

#endif
