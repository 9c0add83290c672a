/* Catching the use of a channel, an event or a lock from a second thread. */
#include "runtime/loop.h"

#include <coax/abi_owner.h>

static COAX__COLD void adopt(coax__owner *owner, const char *what) {
    coax__owner self = &coax__this_loop()->cx;
    coax__owner earlier = NULL;
    /* Relaxed: nothing is handed over. Of two threads that race here, one ends the program. */
    if (__atomic_compare_exchange_n(owner, &earlier, self, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED))
        return;
    coax__log("coax: %s was used from a second thread, but belongs to the loop that used it first; "
              "between threads, use coax_channel_new_shared or coax_post",
              what);
    coax__abort();
}

void coax__check_owner(coax__owner *owner, const char *what) {
    if (!coax__thread_loop || *owner != &coax__thread_loop->cx) adopt(owner, what);
}
