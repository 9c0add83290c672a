/* A server's life: its signals, its threads, and the program's state on each loop. */
#include "io/net/server.h"

#include "thread/loops.h"

#include <signal.h>

#define DEFAULT_GRACE_NS (10 * COAX_SECOND)

enum {
    DEFAULT_CONNECTIONS_MAX = 10000,
    ARRIVALS_MAX = 1024, /* that a loop has yet to take; the acceptor then waits for it */
};

/* A loop runs posts only once its set-up has succeeded or failed. */
static co_async bool is_set_up(const struct coax__share *share) { return share->has_served; }

static co_async int lead(struct coax__server *server) {
    for (int i = 1; i < server->options.threads; i++) {
        bool is_ready;
        co_try co_await coax_run_on(server->loops, i,
                                    co_task(is_ready = is_set_up(&server->shares[i])));
        if (!is_ready) return -ESHUTDOWN;
    }
    server->starting = NULL;
    return co_await coax__run_connections(server);
}

static void close_mailboxes(struct coax__server *server) {
    for (int i = 0; i < server->options.threads; i++) coax__close_mailbox(server->loops, i);
}

co_async int coax_serve_loop(coax_server_loop *loop, void *data) {
    struct coax__share *share = (struct coax__share *)loop;
    if (share->has_served) return -EINVAL;
    co_try coax__start_io();
    share->has_served = true;
    share->data = data;
    int result = 0;
    co_scope {
        co_spawn coax__take_posts(loop->loops, loop->index);
        if (loop->index == 0) {
            result = co_await lead(share->server);
            close_mailboxes(share->server);
        }
    }
    coax_event_set(&loop->stopping);
    /* A loop that failed to start has an error of its own to return. */
    return result && result != -ESHUTDOWN ? result : coax_cancelled();
}

/* Tasks that were accepted for a loop that never served must still run, to free what they own. */
static co_async void cancel_posts(coax_server_loop *loop) {
    co_scope {
        coax_cancel(co_this_scope);
        co_await coax__take_posts(loop->loops, loop->index);
    }
}

static co_async int run_share(struct coax__share *share) {
    const coax_server_options *options = &share->server->options;
    coax__host_mailbox(share->loop.loops, share->loop.index);
    int result = co_await options->each_loop(&share->loop, options->data);
    if (share->has_served) return result;
    co_await cancel_posts(&share->loop);
    return result < 0 ? result : -EINVAL;
}

static co_async int run_share_on(coax_loops *threads, struct coax__share *share) {
    int result;
    int error =
        co_await coax_run_on(threads, share->loop.index - 1, co_task(result = run_share(share)));
    if (!error) return result;
    co_await cancel_posts(&share->loop);
    return error;
}

static co_async int run_shares(struct coax__server *server) {
    coax_loops *threads = NULL;
    if (server->options.threads > 1) co_try coax_loops_start(&threads, server->options.threads - 1);
    co_defer co_await coax_loops_close(threads);
    co_defer server->starting = NULL;
    co_scope {
        server->starting = co_this_scope;
        for (int i = 1; i < server->options.threads; i++)
            co_try co_spawn run_share_on(threads, &server->shares[i]);
        co_try co_await run_share(&server->shares[0]);
    }
    return 0;
}

static co_async int obey_signals(struct coax__server *server, coax_signals *signals,
                                 bool *stopped_early) {
    int result = co_await coax_signals_wait(signals);
    if (result > 0) {
        coax_listener_stop(server->listener);
        *stopped_early = server->starting;
        if (server->starting) coax_cancel(server->starting);
        result = co_await coax_signals_wait(signals);
    }
    if (result < 0) return coax_cancelled() ? 0 : result;
    if (server->work) coax_cancel(server->work);
    return 0;
}

static co_async int run_until_signal(struct coax__server *server) {
    static const int stop_signals[] = {SIGTERM, SIGINT};
    coax_signals *signals = NULL;
    if (!server->options.ignore_signals) co_try coax_signals_open(&signals, stop_signals, 2);
    co_defer coax_signals_close(signals);
    bool stopped_early = false;
    int result;
    co_scope {
        if (signals) co_try co_spawn obey_signals(server, signals, &stopped_early);
        result = co_await run_shares(server);
        coax_cancel(co_this_scope);
    }
    return stopped_early && result == -ECANCELED ? coax_cancelled() : result;
}

static coax_server_options with_defaults(const coax_server_options *given) {
    coax_server_options options = given ? *given : (coax_server_options){0};
    if (!options.connections_max) options.connections_max = DEFAULT_CONNECTIONS_MAX;
    if (!options.grace_ns) options.grace_ns = DEFAULT_GRACE_NS;
    if (!options.threads) options.threads = 1;
    if (!options.each_loop) options.each_loop = coax_serve_loop;
    return options;
}

static size_t shares_size(const struct coax__server *server) {
    return (size_t)server->options.threads * sizeof *server->shares;
}

static void make_shares(struct coax__server *server) {
    server->loops = coax__new_loops(server->options.threads);
    server->shares = coax__allocate(shares_size(server), _Alignof(struct coax__share));
    server->last_chosen = server->options.threads - 1;
    for (int i = 0; i < server->options.threads; i++) {
        struct coax__share *share = &server->shares[i];
        *share =
            (struct coax__share){.loop = {.index = i, .loops = server->loops}, .server = server};
        coax__list_init(&share->connections);
        if (i) share->arrivals = coax_channel_new_shared(int, ARRIVALS_MAX);
    }
}

static void free_shares(struct coax__server *server) {
    for (int i = 1; i < server->options.threads; i++) coax_channel_free(server->shares[i].arrivals);
    coax__release(server->shares, shares_size(server));
    coax__free_loops(server->loops);
}

co_async int coax_serve(coax_listener *listener, coax_handler *handler,
                        const coax_server_options *options) {
    co_try coax_cancelled();
    coax__add_user(&listener->handle);
    co_defer coax__leave_listener(listener);
    struct coax__server server = {.listener = listener,
                                  .stream_kind = listener->stream_kind,
                                  .handler = handler,
                                  .options = with_defaults(options)};
    if (server.options.threads < 0 || server.options.threads > COAX_LOOPS_MAX) return -EINVAL;
    co_defer coax_listener_stop(listener);
    make_shares(&server);
    co_defer free_shares(&server);
    return co_await run_until_signal(&server);
}
