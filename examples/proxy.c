/* proxy LISTEN TARGET [IDLE_SECONDS [GRACE_SECONDS]]: a TCP proxy.
 *
 * Either side may finish sending while the other goes on. A connection on which neither side has
 * sent anything for IDLE_SECONDS is dropped. SIGTERM or Ctrl-C stops it accepting, and gives open
 * connections GRACE_SECONDS to finish. */
#include <coax.h>

#include <stdio.h>
#include <stdlib.h>

static const char *target;
static int64_t idle_ns = 60 * COAX_SECOND;

static co_async int forward(coax_stream *from, coax_stream *to, coax_scope *both_ways) {
    coax_view bytes;
    while (co_try co_await coax_read_some(from, &bytes)) {
        coax_set_deadline(both_ways, coax_now() + idle_ns);
        co_try co_await coax_write(to, bytes.data, bytes.size);
    }
    return co_await coax_shutdown(to);
}

static co_async int relay(coax_stream *client, void *data) {
    (void)data;
    coax_stream *server = NULL;
    co_defer co_await coax_close(server);
    co_timeout (idle_ns) {
        co_try co_await coax_connect(&server, target);
        co_try co_spawn forward(client, server, co_this_scope);
        co_try co_spawn forward(server, client, co_this_scope);
    }
    return 0;
}

static int64_t parse_seconds(const char *text) {
    char *end;
    double seconds = strtod(text, &end);
    return !*end && seconds > 0 && seconds < 1e9 ? (int64_t)(seconds * COAX_SECOND) : -1;
}

co_async int main(int argc, char **argv) {
    coax_server_options options = {0};
    if (argc > 3) idle_ns = parse_seconds(argv[3]);
    if (argc > 4) options.grace_ns = parse_seconds(argv[4]);
    if (argc < 3 || argc > 5 || idle_ns < 0 || options.grace_ns < 0) {
        fputs("usage: proxy LISTEN TARGET [IDLE_SECONDS [GRACE_SECONDS]]\n", stderr);
        return 2;
    }
    target = argv[2];

    coax_listener *listener;
    co_try coax_listen(&listener, argv[1]);
    co_defer coax_listener_close(listener);
    coax_address address;
    co_try coax_listener_address(listener, &address);
    printf("listening on %s\n", address.text);
    fflush(stdout);
    return co_await coax_serve(listener, relay, &options);
}
