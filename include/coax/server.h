/* A whole server: accepting, a task for each connection, a limit, graceful shutdown, and as many
 * threads as you ask for. */
#ifndef COAX_SERVER_H
#define COAX_SERVER_H

#include <coax/loops.h>
#include <coax/net.h>
#include <coax/sync.h>

/* Serves one connection. The stream is closed afterwards, unless the handler has closed it. A
 * negative result touches no other connection. It goes to the hook of coax_set_error_hook, unless
 * it is that stream's own -ECONNRESET or -EPIPE. */
typedef co_async int coax_handler(coax_stream *peer, void *data);

/* For a handler between two requests, so that an idle client does not hold up a shutdown. It counts
 * as a read, but consumes nothing.
 * Returns: 1 once there is input; 0 at the end of the stream, or if there is none and the server is
 *          stopping; or an error.
 * Cancel:  safe. */
co_async int coax_await_request(coax_stream *peer);

/* One of a server's loops. Loop 0 is that of coax_serve's caller. */
typedef struct coax_server_loop {
    int index;
    coax_loops *loops;   /* all of them, for coax_post and coax_run_on; the server stops them */
    coax_event stopping; /* this loop's; set when the server begins to shut down */
} coax_server_loop;

/* Runs once on each of a server's loops: sets up what the handlers there need, awaits
 * coax_serve_loop, and tears down. A negative result cancels the server, which returns it. */
typedef co_async int coax_loop_function(coax_server_loop *loop, void *data);

/* What is left zero has its default. */
typedef struct coax_server_options {
    void *data;             /* for the handler, or for each_loop if there is one */
    size_t connections_max; /* on all loops together; more wait to be accepted; 10,000 */
    int64_t grace_ns;       /* negative for none; 10 s */
    _Bool ignore_signals;   /* leave SIGTERM and SIGINT to the program */
    int threads;            /* loops to serve on, such as coax_usable_cores(); 1 */
#ifdef __cplusplus
    void (*each_loop)(void); /* only C can set it */
#else
    coax_loop_function *each_loop;
#endif
} coax_server_options;

/* Serves until SIGTERM or SIGINT comes, or coax_listener_stop is called. It then refuses new
 * connections, and lets the handlers finish for the grace period, or until another such signal.
 * Those that remain are cancelled and waited for, so their defers run, but their peers get no more
 * time to take output. options may be NULL.
 * Returns:   0 after such a shutdown; -EINVAL if `threads` is negative or above COAX_LOOPS_MAX, or
 *            each_loop succeeds without serving; or another error.
 * Ownership: the listener remains the caller's to close, but listens no more.
 * Threads:   each connection goes to the loop that has fewest, taking turns among equals, and stays
 *            there. Handlers on different loops run at the same time.
 * Cancel:    cancels the handlers at once. */
co_async int coax_serve(coax_listener *listener, coax_handler *handler,
                        const coax_server_options *options);

/* For each_loop, once: serves this loop's connections, with `data` for their handler. None is
 * served until every loop has got here. Tasks posted to this loop run inside the call, which
 * cancels them when the last connection of the whole server has ended.
 * Returns:   0 after a shutdown; -EINVAL if it is called again; or another error.
 * Ownership: data is borrowed until the call completes.
 * Cancel:    cancels this loop's handlers, and shuts the server down. */
co_async int coax_serve_loop(coax_server_loop *loop, void *data);

#endif
