/* A whole server: accepting, a task for each connection, a limit, and graceful shutdown. */
#ifndef COAX_SERVER_H
#define COAX_SERVER_H

#include <coax/net.h>

/* Serves one connection. The stream is closed afterwards, unless the handler has closed it. A
 * negative result goes to the hook of coax_on_unhandled_error, and touches no other connection. */
typedef co_async int coax_handler(coax_stream *peer, void *data);

/* What is left zero has its default. */
typedef struct coax_server_options {
    void *data;             /* for the handler */
    size_t connections_max; /* more wait to be accepted; 10,000 */
    int64_t grace_ns;       /* negative for none; 10 s */
    _Bool ignore_signals;   /* leave SIGTERM and SIGINT to the program */
} coax_server_options;

/* Serves until SIGTERM or SIGINT comes, or coax_listener_stop is called. It then refuses new
 * connections, and lets the handlers finish for the grace period, or until another such signal.
 * Those that remain are cancelled and waited for, so their defers run, but their peers get no more
 * time to take output. options may be NULL.
 * Returns:   0 after such a shutdown, or an error.
 * Ownership: the listener remains the caller's to close, but listens no more.
 * Cancel:    cancels the handlers at once. */
co_async int coax_serve(coax_listener *listener, coax_handler *handler,
                        const coax_server_options *options);

#endif
