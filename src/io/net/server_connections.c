/* A server's connections: accepting them within the limit, spreading them, and seeing them end. */
#include "io/net/server.h"
#include "io/stream/stream.h"
#include "io/system.h"
#include "runtime/report.h"

/* The loop asks the kernel for news before it lets a timeout of this length fire. */
#define LAST_LOOK_NS COAX_MILLISECOND

enum { BACKLOG_SIZE = 4096 }; /* Linux's default limit */

struct connection {
    coax__link in_share;
    coax_stream *peer;
};

static size_t read_load(const atomic_size_t *load) {
    return atomic_load_explicit(load, memory_order_relaxed);
}

/* The acceptor waits among the listener's waiters, so that stopping that wakes it too. */
static co_async void coax__announce_room(struct coax__server *server) {
    coax_wake_all(&server->listener->handle.waiters, 0);
}

/* The acceptor sleeps only after it has read a full count, and whoever lowers that tells it. */
static void end_connection(struct coax__share *share, struct connection *connection) {
    struct coax__server *server = share->server;
    coax__list_remove(&connection->in_share);
    coax__leave_stream(connection->peer);
    if (!coax__has_entries(&share->connections)) coax_wake_all(&share->until_empty, 0);
    atomic_fetch_sub_explicit(&share->load, 1, memory_order_relaxed);
    if (atomic_fetch_sub_explicit(&server->load, 1, memory_order_relaxed) ==
        server->options.connections_max)
        coax_post(server->loops, 0, co_task(coax__announce_room(server)));
}

/* A client that vanishes is routine, and no fault of the handler's. */
static bool is_peer_gone(const coax_stream *peer, int error) {
    return (error == -EPIPE || error == -ECONNRESET) && peer->extra &&
           (error == peer->extra->input_end || error == peer->extra->output_error);
}

static co_async void serve_connection(struct coax__share *share, int descriptor) {
    coax_handler *handler = share->server->handler;
    coax_stream *peer = coax__new_stream(descriptor, share->server->stream_kind);
    struct connection connection = {.peer = peer};
    coax__list_append(&share->connections, &connection.in_share);
    /* As a user, this task can still look at a stream that the handler has closed. */
    coax__add_user(&peer->handle);
    co_defer end_connection(share, &connection);
    int result = co_await handler(peer, share->data);
    int closed = peer->handle.closed ? 0 : co_await coax_close(peer);
    if (result >= 0) result = closed;
    /* The handler's line says more than this spawn's would. */
    if (result < 0 && !is_peer_gone(peer, result))
        coax__blame(co_task(handler(peer, NULL)), result);
}

static bool is_server_stopping(const coax_stream *peer) {
    return peer->extra && peer->extra->options.is_server_stopping;
}

/* A request may still be in the kernel or below a layer, where only a wait finds it. */
static co_async int look_once_more(coax_stream *peer) {
    co_timeout (LAST_LOOK_NS) {
        while (!coax__total_size(peer->input) && co_await coax__fill(peer) == 0) continue;
    }
    co_try coax__unless_closed(&peer->handle, coax_cancelled());
    return coax__total_size(peer->input) > 0;
}

co_async int coax_await_request(coax_stream *peer) {
    co_try coax__begin_read(peer);
    co_defer coax__end_read(peer);
    co_try co_await coax__checkpoint(&peer->handle);
    while (!coax__total_size(peer->input)) {
        if (is_server_stopping(peer)) return co_await look_once_more(peer);
        int error = coax__unless_closed(&peer->handle, co_await coax__fill(peer));
        if (error) return error == -ENODATA ? 0 : error;
    }
    return 1;
}

static void announce_stop(coax_stream *peer) {
    if (peer->handle.closed) return;
    coax__lasting_extra(peer)->options.is_server_stopping = true;
    coax__rouse_reader(peer);
}

static co_async void see_out(struct coax__share *share) {
    coax__link *all = &share->connections;
    coax_event_set(&share->loop.stopping);
    for (coax__link *link = all->next; link != all; link = link->next)
        announce_stop(((struct connection *)link)->peer);
    if (coax__has_entries(all)) co_await coax_wait(&share->until_empty, NULL);
    /* Cancellation does not reach a close that waits for a slow peer. */
    for (coax__link *link = all->next; link != all; link = link->next)
        coax__hurry_close(((struct connection *)link)->peer);
}

/* On another loop than home. */
static co_async void host_connections(struct coax__share *share) {
    co_scope {
        for (int descriptor; co_await coax_channel_receive(share->arrivals, &descriptor) == 0;)
            co_spawn serve_connection(share, descriptor);
        coax_channel_close(share->arrivals);
        for (int descriptor; coax_channel_try_receive(share->arrivals, &descriptor) == 0;)
            coax__close_now(descriptor);
        co_await see_out(share);
    }
}

/* If that loop ends early, the whole server does. */
static co_async void await_host(struct coax__share *share) {
    co_await coax_run_on(share->loop.loops, share->loop.index, co_task(host_connections(share)));
    coax_listener_stop(share->server->listener);
}

static struct coax__share *least_loaded(struct coax__server *server) {
    int count = server->options.threads;
    int index = server->last_chosen;
    size_t least = SIZE_MAX;
    for (int i = 0; i < count && least; i++) {
        if (++index == count) index = 0;
        size_t load = read_load(&server->shares[index].load);
        if (load >= least) continue;
        least = load;
        server->last_chosen = index;
    }
    return &server->shares[server->last_chosen];
}

static co_async int accept_within_limit(struct coax__server *server) {
    coax_listener *listener = server->listener;
    size_t room;
    while (!(room = server->options.connections_max - read_load(&server->load)) &&
           !listener->handle.closed)
        co_try co_await coax_wait(&listener->handle.waiters, NULL);
    listener->is_rationed = room < BACKLOG_SIZE;
    return co_await coax__accept_descriptor(listener);
}

static struct coax__share *assign(struct coax__server *server) {
    struct coax__share *share = least_loaded(server);
    atomic_fetch_add_explicit(&share->load, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&server->load, 1, memory_order_relaxed);
    return share;
}

/* Fails only if the server or that loop is being cancelled, which the acceptor hears of anyway. */
static co_async void send_away(struct coax__share *share, int descriptor) {
    if (co_await coax_channel_send(share->arrivals, descriptor) < 0) coax__close_now(descriptor);
}

static co_async void wind_down(struct coax__server *server) {
    coax_listener_stop(server->listener);
    for (int i = 1; i < server->options.threads; i++)
        coax_channel_close(server->shares[i].arrivals);
    coax_set_deadline(server->work, coax__later_by(coax_now(), server->options.grace_ns));
    co_await see_out(&server->shares[0]);
}

co_async int coax__run_connections(struct coax__server *server) {
    int result;
    co_scope {
        server->work = co_this_scope;
        for (int i = 1; i < server->options.threads; i++) co_spawn await_host(&server->shares[i]);
        while ((result = co_await accept_within_limit(server)) >= 0) {
            struct coax__share *share = assign(server);
            if (share->arrivals) co_await send_away(share, result);
            else co_spawn serve_connection(share, result);
        }
        if (result == -EBADF && server->listener->handle.closed) result = 0;
        co_await wind_down(server);
    }
    server->work = NULL;
    return result ? result : coax_cancelled();
}
