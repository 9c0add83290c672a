/* coax_serve: its limit, and each way of shutting it down. */
#include "support.h"

struct counts {
    int started, cleaned_up, cancelled;
};

static struct counts counts;
static coax_address address;
static coax_listener *listener;
static int last_error;

static co_async int echo(coax_stream *peer, void *data) {
    struct counts *tally = data;
    tally->started++;
    co_defer tally->cleaned_up++;
    int64_t result = co_await coax_copy(peer, peer);
    tally->cancelled += coax_cancelled() != 0;
    return result < 0 ? (int)result : 0;
}

static co_async int close_and_fail(coax_stream *peer, void *data) {
    (void)data;
    co_defer co_await coax_close(peer);
    co_await say(peer, "sorry");
    return -EDOM;
}

static co_async void serve(coax_handler *handler, coax_server_options options, int result) {
    counts = (struct counts){0};
    options.data = &counts;
    listener = listening("127.0.0.1:0", &address);
    CHECK_EQ(result, co_await coax_serve(listener, handler, &options));
    CHECK_EQ(counts.started, counts.cleaned_up);
    coax_listener_close(listener);
    listener = NULL;
}

static co_async coax_stream *connected(void) {
    coax_stream *client;
    CHECK_EQ(0, co_await coax_connect(&client, address.text));
    return client;
}

static co_async void ping(coax_stream *client) {
    co_await say(client, "ping");
    co_await hear(client, "ping");
}

static co_async coax_stream *served(void) {
    coax_stream *client = co_await connected();
    co_await ping(client);
    return client;
}

/* A client that came any sooner might be served, and counted. */
static co_async void until_refused(void) {
    while (listener && coax_listener_port(listener) > 0) co_await settle();
    coax_stream *client;
    CHECK_EQ(-ECONNREFUSED, co_await coax_connect(&client, address.text));
}

static co_async void work_finishes_within_grace(int number) {
    co_scope {
        co_spawn serve(echo, (coax_server_options){.grace_ns = COAX_NEVER}, 0);
        coax_stream *client = co_await served();
        raise(number);
        co_await until_refused();
        co_await ping(client);
        CHECK_EQ(0, co_await coax_close(client));
    }
    CHECK_EQ(0, counts.cancelled);
}

static co_async void cancelled_after(int64_t grace_ns, int signal_count) {
    co_scope {
        co_spawn serve(echo, (coax_server_options){.grace_ns = grace_ns}, 0);
        coax_stream *client = co_await served();
        int64_t start = coax_now();
        for (int i = 0; i < signal_count; i++) {
            raise(SIGTERM);
            co_await until_refused();
        }
        CHECK_EQ(0, co_await read_byte(client));
        CHECK(signal_count == 2 || coax_now() - start >= grace_ns);
        CHECK_EQ(0, co_await coax_close(client));
    }
    CHECK_EQ(1, counts.cancelled);
}

static co_async void limit_then_cancellation(void) {
    struct pair clients;
    co_scope {
        co_spawn serve(echo, (coax_server_options){.connections_max = 2}, -ECANCELED);
        coax_stream *first = co_await served();
        clients.near = co_await served();
        clients.far = co_await connected();
        co_await check_loop_is_idle();
        CHECK_EQ(2, counts.started);
        CHECK_EQ(0, co_await coax_close(first));
        co_await ping(clients.far);
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(2, counts.cancelled);
    co_await close_pair(clients);
}

static co_async void limit_bounds_descriptors(void) {
    enum { CLIENTS = 50 };
    coax_stream *clients[CLIENTS];
    listener = listening("127.0.0.1:0", &address);
    for (int i = 0; i < CLIENTS; i++) clients[i] = co_await connected();
    coax_server_options options = {.data = &counts, .connections_max = 2, .ignore_signals = true};
    int descriptors = count_descriptors();
    co_scope {
        co_spawn coax_serve(listener, echo, &options);
        for (int i = 0; i < CLIENTS; i++) {
            co_await ping(clients[i]);
            CHECK(count_descriptors() <= descriptors - i + 2);
            CHECK_EQ(0, co_await coax_close(clients[i]));
        }
        coax_listener_stop(listener);
    }
    coax_listener_close(listener);
}

static co_async int flood(coax_stream *peer, void *data) {
    (void)data;
    CHECK_EQ(0, coax_set_option(peer, COAX_CLOSE_TIMEOUT, COAX_NEVER));
    CHECK_EQ(0, coax_set_option(peer, COAX_SEND_LIMIT, TOO_MUCH));
    return coax_send(peer, pattern(), TOO_MUCH);
}

static co_async void grace_bounds_a_slow_close(void) {
    coax_stream *client;
    co_scope {
        co_spawn serve(flood, (coax_server_options){.grace_ns = 20 * MS}, 0);
        client = co_await connected();
        CHECK_EQ(1, co_await read_byte(client));
        raise(SIGTERM);
    }
    int end;
    co_await read_pattern(client, 1, &end);
    check_reset(client, end);
    CHECK_EQ(0, co_await coax_close(client));
}

static co_async int answer_requests(coax_stream *peer, void *data) {
    (void)data;
    for (coax_view request; co_try co_await coax_await_request(peer);) {
        co_try co_await coax_read_view(peer, &request, 4);
        co_try co_await coax_write(peer, request.data, request.size);
    }
    return 0;
}

static co_async void only_requests_under_way_delay_a_shutdown(void) {
    co_scope {
        co_spawn serve(answer_requests, (coax_server_options){.grace_ns = COAX_NEVER}, 0);
        struct pair clients = {co_await served(), co_await served()};
        co_await say(clients.far, "pingpi");
        co_await hear(clients.far, "ping");
        coax_listener_stop(listener);
        CHECK_EQ(0, co_await read_byte(clients.near));
        co_await say(clients.far, "ng");
        co_await hear(clients.far, "ping");
        CHECK_EQ(0, co_await read_byte(clients.far));
        co_await close_pair(clients);
    }
}

static void note_error(int error, const char *file, int line) {
    (void)file;
    (void)line;
    last_error = error;
}

static co_async void failing_handler_and_closed_listener(void) {
    coax_set_error_hook(note_error);
    listener = listening("127.0.0.1:0", &address);
    coax_server_options options = {.connections_max = 1, .ignore_signals = true};
    int result;
    co_scope {
        result = co_spawn coax_serve(listener, close_and_fail, &options);
        CHECK(signal(SIGTERM, SIG_DFL) == SIG_DFL);
        for (int i = 0; i < 3; i++) {
            coax_stream *client = co_await connected();
            co_await hear(client, "sorry");
            CHECK_EQ(0, co_await read_byte(client));
            CHECK_EQ(0, co_await coax_close(client));
        }
        coax_listener_close(listener);
    }
    CHECK_EQ(0, result);
    CHECK_EQ(-EDOM, last_error);
}

static co_async int claim_a_reset(coax_stream *peer, void *data) {
    (void)data;
    co_try co_await coax_await_request(peer);
    return -ECONNRESET;
}

static co_async void only_the_peers_reset_goes_unreported(coax_handler *handler, int reported) {
    last_error = 0;
    co_scope {
        co_spawn serve(handler, (coax_server_options){.grace_ns = COAX_NEVER}, 0);
        coax_stream *client = co_await connected();
        co_await say(client, "ping");
        CHECK(co_await read_byte(client) >= 0);
        co_await reset(client);
        coax_listener_stop(listener);
    }
    CHECK_EQ(reported, last_error);
}

int main(void) {
    signal(SIGTERM, SIG_DFL);
    RUN(work_finishes_within_grace(SIGTERM));
    RUN(work_finishes_within_grace(SIGINT));
    RUN(cancelled_after(50 * MS, 1));
    RUN(cancelled_after(-1, 1));
    RUN(cancelled_after(COAX_NEVER, 2));
    RUN(limit_then_cancellation());
    RUN(limit_bounds_descriptors());
    RUN(grace_bounds_a_slow_close());
    RUN(only_requests_under_way_delay_a_shutdown());
    RUN(failing_handler_and_closed_listener());
    RUN(only_the_peers_reset_goes_unreported(echo, 0));
    RUN(only_the_peers_reset_goes_unreported(claim_a_reset, -ECONNRESET));
}
