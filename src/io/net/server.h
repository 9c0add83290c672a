/* Inside coax_serve. The caller's loop, called home, accepts every connection. It keeps some, and
 * sends the descriptors of the rest to a task on each other loop. Those tasks are awaited from the
 * scope of home's own connections, so one deadline is the grace period of all. */
#ifndef COAX_IO_SERVER_H
#define COAX_IO_SERVER_H

#include "io/net/listener.h"

#include <stdatomic.h>

/* A loop's share of the server. The counts guard no other memory, so they are relaxed. */
struct coax__share {
    _Alignas(64) coax_server_loop loop;
    struct coax__server *server;
    void *data;
    coax_channel(int) arrivals; /* NULL at home */
    atomic_size_t load;         /* connections, those on their way included */
    coax__link connections;
    coax_waitlist until_empty;
    bool has_served;
};

/* Other loops read only what is set before they start, and `load`. */
struct coax__server {
    coax_listener *listener;
    enum coax__kind stream_kind;
    coax_handler *handler;
    coax_server_options options;
    coax_loops *loops;
    struct coax__share *shares;
    atomic_size_t load;
    int last_chosen;
    coax_scope *starting; /* NULL once connections are being accepted */
    coax_scope *work;     /* of the connections; NULL before and after */
};

/* At home: accepts and serves until the listener stops, and then until the connections of every
 * loop have ended. */
co_async int coax__run_connections(struct coax__server *server);

#endif
