/* coax_serve. Three kinds of task share one scope: the acceptor, which is the caller itself; the
 * connections; and one that waits for signals. The grace period is that scope's deadline. */
#include "io/listener.h"
#include "io/stream.h"
#include "runtime/report.h"

#include <signal.h>

#define DEFAULT_GRACE_NS (10 * COAX_SECOND)

enum {
    DEFAULT_CONNECTIONS_MAX = 10000,
    BACKLOG_SIZE = 4096, /* Linux's default limit */
};

struct connection {
    coax__link in_server;
    coax_stream *peer;
};

struct server {
    coax_listener *listener;
    coax_handler *handler;
    coax_server_options options;
    coax__link connections;
    size_t room;      /* for more of them */
    coax_scope *work; /* of the connections */
};

/* The acceptor waits among the listener's waiters, so that stopping that wakes it too. */
static co_async int await_change(struct server *server) {
    return co_await coax_wait(&server->listener->handle.waiters, NULL);
}

static void end_connection(struct server *server, struct connection *connection) {
    coax__list_remove(&connection->in_server);
    coax__leave_stream(connection->peer);
    if (server->room++ == 0 || server->listener->handle.closed)
        coax_wake_all(&server->listener->handle.waiters, 0);
}

static co_async void serve_connection(struct server *server, coax_stream *peer) {
    struct connection connection = {.peer = peer};
    coax__list_append(&server->connections, &connection.in_server);
    server->room--;
    /* As a user, this task can still look at a stream that the handler has closed. */
    coax__add_user(&peer->handle);
    co_defer end_connection(server, &connection);
    int result = co_await server->handler(peer, server->options.data);
    int closed = peer->handle.closed ? 0 : co_await coax_close(peer);
    if (result >= 0) result = closed;
    /* The handler's line says more than this spawn's would. */
    if (result < 0) coax__blame(co_task(server->handler(peer, NULL)), result);
}

static co_async int accept_within_limit(struct server *server, coax_stream **out) {
    while (!server->room && !server->listener->handle.closed) co_try co_await await_change(server);
    server->listener->is_rationed = server->room < BACKLOG_SIZE;
    return co_await coax_accept(server->listener, out);
}

static co_async void wind_down(struct server *server) {
    coax_listener_stop(server->listener);
    coax_set_deadline(server->work, coax__later_by(coax_now(), server->options.grace_ns));
    coax__link *all = &server->connections;
    while (coax__has_entries(all) && co_await await_change(server) == 0) continue;
    /* Cancellation does not reach a close that waits for a slow peer. */
    for (coax__link *link = all->next; link != all; link = link->next)
        coax__hurry_close(((struct connection *)link)->peer);
}

static co_async int run_connections(struct server *server) {
    int error;
    co_scope {
        server->work = co_this_scope;
        coax_stream *peer;
        while (!(error = co_await accept_within_limit(server, &peer)))
            co_spawn serve_connection(server, peer);
        if (error == -EBADF && server->listener->handle.closed) error = 0;
        co_await wind_down(server);
    }
    server->work = NULL;
    return error ? error : coax_cancelled();
}

static co_async int obey_signals(struct server *server, coax_signals *signals) {
    int result = co_await coax_signals_next(signals);
    if (result > 0) {
        coax_listener_stop(server->listener);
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
    struct server server = {
        .listener = listener, .handler = handler, .options = with_defaults(options)};
    coax__list_init(&server.connections);
    server.room = server.options.connections_max;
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
