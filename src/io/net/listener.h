/* Inside a listener. */
#ifndef COAX_IO_LISTENER_H
#define COAX_IO_LISTENER_H

#include "io/driver.h"

struct coax_listener {
    struct coax__handle handle;
    struct coax__buffer *accepted; /* descriptors that the back end delivered ahead of a call */
    int error;                     /* delivered likewise, and given out after them */
    unsigned acceptors;
    enum coax__kind stream_kind;
    bool owns_file;
    bool is_rationed;    /* there is no room for a whole backlog of connections */
    int64_t quiet_until; /* about faults */
};

/* coax_accept, for a connection that may go to another loop. Returns its descriptor or an error. */
co_async int coax__accept_descriptor(coax_listener *listener);

/* Takes the first of listener->accepted. */
int coax__take_accepted(coax_listener *listener);

/* For the owner, and for whoever has called coax__add_user. */
void coax__leave_listener(coax_listener *listener);

#endif
