/* Catching the use of a channel, an event or a lock from a second thread. */
#ifndef COAX_SYNC_OWNER_H
#define COAX_SYNC_OWNER_H

#include "runtime/loop.h"

#include <coax/abi_owner.h>

static inline void coax__check_owner(coax__owner *owner, const char *what) {
    if (!coax__thread_loop || *owner != &coax__thread_loop->cx) coax__adopt(owner, what);
}

#endif
