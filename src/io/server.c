/* coax_serve. Three kinds of task share one scope: the acceptor, which is the caller itself; the
 * connections; and one that waits for signals. The grace period is that scope's deadline. */
#include "io/listener.h"
#include "io/stream.h"

#include <signal.h>

#define DEFAULT_GRACE_NS (10 * COAX_SECOND)

enum { DEFAULT_CONNECTIONS_MAX = 10000 };

struct server {
    coax_listener *listener;
    coax_handler *handler;
    coax_server_options options;
    size_t connections;
    coax_scope *work; /* of the connections */
};

static void end_connection(struct server *server, coax_stream *peer) {
    coax__leave_stream(peer);
    if (server->connections-- == server->options.connections_max)
        coax_wake_all(&server->listener->handle.waiters, 0);
}

static co_async int serve_connection(struct server *server, coax_stream *peer) {
    server->connections++;
    /* As a user, this task can still look at a stream that the handler has closed. */
    coax__add_user(&peer->handle);
    co_defer end_connection(server, peer);
    int result = co_await server->handler(peer, server->options.data);
    if (peer->handle.closed) return result;
    /* A slow peer has had its time. */
    if (coax_cancelled()) coax_set_option(peer, COAX_CLOSE_TIMEOUT, 0);
    int closed = co_await coax_close(peer);
    return result < 0 || coax_cancelled() ? result : closed;
}

static co_async int accept_within_limit(struct server *server, coax_stream **out) {
    struct coax__handle *listener = &server->listener->handle;
    /* Among the listener's waiters, so that closing it ends this wait too. */
    while (server->connections >= server->options.connections_max && !listener->closed)
        co_try co_await coax_wait(&listener->waiters, NULL);
    return co_await coax_accept(server->listener, out);
}

static co_async int run_connections(struct server *server) {
    int error;
    co_scope {
        server->work = co_this_scope;
        coax_stream *peer;
        while (!(error = co_await accept_within_limit(server, &peer)))
            co_spawn serve_connection(server, peer);
        if (error == -EBADF && server->listener->handle.closed) error = 0;
        coax__stop_listening(server->listener);
        int64_t now = coax_now();
        int64_t grace_ns = server->options.grace_ns;
        coax_set_deadline(co_this_scope, grace_ns < COAX_NEVER - now ? now + grace_ns : COAX_NEVER);
    }
    server->work = NULL;
    return error ? error : coax_cancelled();
}

static co_async int obey_signals(struct server *server, coax_signals *signals) {
    int result = co_await coax_signals_next(signals);
    if (result > 0) {
        coax__stop_listening(server->listener);
        result = co_await coax_signals_next(signals);
    }
    if (result < 0) return coax_cancelled() ? 0 : result;
    if (server->work) coax_cancel(server->work);
    return 0;
}

static coax_server_options with_defaults(const coax_server_options *given) {
    coax_server_options options = given ? *given : (coax_server_options){0};
    if (!options.connections_max) options.connections_max = DEFAULT_CONNECTIONS_MAX;
    if (!options.grace_ns) options.grace_ns = DEFAULT_GRACE_NS;
    return options;
}

co_async int coax_serve(coax_listener *listener, coax_handler *handler,
                        const coax_server_options *options) {
    static const int stop_signals[] = {SIGTERM, SIGINT};
    co_try coax_cancelled();
    coax__add_user(&listener->handle);
    co_defer coax__leave_listener(listener);
    struct server server = {listener, handler, with_defaults(options), 0, NULL};
    coax_signals *signals = NULL;
    if (!server.options.ignore_signals) co_try coax_signals_open(&signals, stop_signals, 2);
    co_defer coax_signals_close(signals);
    int result;
    co_scope {
        if (signals) co_try co_spawn obey_signals(&server, signals);
        result = co_await run_connections(&server);
        coax_cancel(co_this_scope);
    }
    return result;
}
