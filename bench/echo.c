/* echo [--nested] PORT raw|framed [THREADS]: the server of bench/peers/net/README.md, as ordinary
 * code with default settings. With --nested, frames are read through two more coroutines. */
#include <coax.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static co_async int serve_raw(coax_stream *peer) {
    co_defer co_await coax_close(peer);
    coax_view bytes;
    while (co_try co_await coax_read_some(peer, &bytes))
        co_try co_await coax_write(peer, bytes.data, bytes.size);
    return 0;
}

static uint32_t checksum(const char *bytes, size_t size) {
    uint32_t sum = 0;
    for (size_t i = 0; i < size; i++) sum += (unsigned char)bytes[i];
    return sum;
}

static co_async int reply(coax_stream *peer, const char *body, size_t size) {
    uint32_t sum = checksum(body, size);
    unsigned char big_endian[] = {sum >> 24, sum >> 16, sum >> 8, sum};
    coax_view parts[2];
    parts[0] = (coax_view){body, size};
    parts[1] = (coax_view){(char *)big_endian, sizeof big_endian};
    return co_await coax_write_framev(peer, parts, 2);
}

static co_async int serve_framed(coax_stream *peer) {
    co_defer co_await coax_close(peer);
    coax_view body;
    while (co_try co_await coax_read_frame(peer, &body))
        co_try co_await reply(peer, body.data, body.size);
    return 0;
}

__attribute__((noinline)) static co_async int read_body(coax_stream *peer, coax_view *body) {
    return co_try co_await coax_read_frame(peer, body) > 0;
}

__attribute__((noinline)) static co_async int read_request(coax_stream *peer, coax_view *body) {
    return co_try co_await read_body(peer, body) > 0;
}

static co_async int serve_nested(coax_stream *peer) {
    co_defer co_await coax_close(peer);
    coax_view body;
    while (co_try co_await read_request(peer, &body))
        co_try co_await reply(peer, body.data, body.size);
    return 0;
}

/* The load generator ends every connection with a reset. */
static void report_all_but_resets(int error, const char *file, int line) {
    if (error != -ECONNRESET) fprintf(stderr, "%s:%d: %s\n", file, line, coax_strerror(error));
}

typedef co_async int protocol(coax_stream *peer);

static co_async int serve_with(coax_stream *peer, void *serve) {
    return co_await (*(protocol **)serve)(peer);
}

co_async int main(int argc, char **argv) {
    int is_nested = argc > 1 && strcmp(argv[1], "--nested") == 0;
    argc -= is_nested;
    argv += is_nested;
    int threads = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;
    if (argc < 3 || threads < 1 ||
        (strcmp(argv[2], "raw") != 0 && strcmp(argv[2], "framed") != 0)) {
        fputs("usage: echo [--nested] PORT raw|framed [THREADS]\n", stderr);
        return 2;
    }
    protocol *serve = is_nested ? serve_nested : serve_framed;
    if (strcmp(argv[2], "raw") == 0) serve = serve_raw;
    coax_set_error_hook(report_all_but_resets);

    char address[64];
    snprintf(address, sizeof address, "127.0.0.1:%s", argv[1]);
    coax_listener *listener;
    co_try coax_listen(&listener, address);
    co_defer coax_listener_close(listener);
    puts("listening");
    fflush(stdout);
    if (threads > 1) {
        /* Like the loop below, it has no limit and leaves signals alone. */
        coax_server_options options = {
            .data = &serve, .threads = threads, .connections_max = SIZE_MAX, .ignore_signals = 1};
        return co_await coax_serve(listener, serve_with, &options);
    }
    co_scope {
        for (;;) {
            coax_stream *peer;
            co_try co_await coax_accept(listener, &peer);
            co_spawn serve(peer);
        }
    }
}
