#include "sync/owner.h"

void coax__adopt(coax__owner *owner, const char *what) {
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
