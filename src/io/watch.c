/* Waiting for readiness. The back end wakes every waiter, and those that wanted more ask again. */
#define _GNU_SOURCE
#include "io/watch.h"

#include "backend/direct.h"

#include <fcntl.h>
#include <string.h>

void *coax__new_watch(int descriptor, size_t object_size) {
    coax_watch *watch = memset(coax__take_block(object_size), 0, object_size);
    *watch = (coax_watch){coax__new_handle(descriptor, COAX__WATCH), object_size};
    return watch;
}

void coax__leave_watch(coax_watch *watch) {
    if (coax__remove_user(&watch->handle)) coax__give_block(watch, watch->object_size);
}

int coax_watch_open(coax_watch **out, int descriptor) {
    *out = NULL;
    if (descriptor < 0) return -EBADF;
    co_try coax__start_io();
    *out = coax__new_watch(descriptor, sizeof **out);
    return 0;
}

void coax_watch_close(coax_watch *watch) {
    if (!watch) return;
    coax__begin_closing(&watch->handle);
    coax__detach(&watch->handle);
    coax__leave_watch(watch);
}

void coax__close_with_descriptor(coax_watch *watch) {
    coax__begin_closing(&watch->handle);
    coax__close_descriptor(&watch->handle);
    coax__leave_watch(watch);
}

co_async int coax_watch_wait(coax_watch *watch, int events) {
    if (!events || events & ~(COAX_READABLE | COAX_WRITABLE)) return -EINVAL;
    coax__add_user(&watch->handle);
    co_defer coax__leave_watch(watch);
    for (;;) {
        co_try co_await coax__checkpoint(&watch->handle);
        int ready = co_try co_await coax__poll_watch(watch, events) & events;
        if (ready) return ready;
    }
}

co_async int coax_wait_descriptor(int descriptor, int events) {
    co_try coax_cancelled();
    co_try coax__start_io();
    /* With a number of its own, this wait cannot collide with another or with a reuse. */
    int copy = co_try coax__int_or_errno(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
    coax_watch *watch = coax__new_watch(copy, sizeof *watch);
    co_defer coax__close_with_descriptor(watch);
    return co_await coax_watch_wait(watch, events);
}
