/* Connects with TLS, and copies standard input to the peer and the peer to standard output. It ends
 * when the peer has finished, and the input has ended too or has paused.
 *
 *     coaxcc tls-cat.c -lcoax-tls -o tls-cat
 *     ./tls-cat [--ca FILE] HOST:PORT */
#include <coax/tls.h>

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static int fail(const char *subject, int error) {
    fprintf(stderr, "tls-cat: %s: %s\n", subject, coax_strerror(error));
    return 1;
}

static co_async int next_input(coax_stream *input, coax_view *out, const bool *peer_has_finished) {
    int result;
    do {
        co_timeout (COAX_SECOND / 2) { result = co_await coax_read_some(input, out); }
        if (result != -ETIMEDOUT) return result;
    } while (!*peer_has_finished);
    return 0;
}

static co_async int send_input(coax_stream *peer, const bool *peer_has_finished) {
    coax_stream *input;
    co_try coax_adopt(&input, 0);
    co_defer co_await coax_close(input);
    coax_view bytes;
    while (co_try co_await next_input(input, &bytes, peer_has_finished)) {
        /* What the peer said last may explain this error, which coax_close gives again. */
        if (co_await coax_write(peer, bytes.data, bytes.size) < 0) return 0;
    }
    if (!*peer_has_finished) co_await coax_shutdown(peer);
    return 0;
}

static co_async int print_output(coax_stream *peer, bool *peer_has_finished) {
    coax_stream *output;
    co_try coax_adopt(&output, 1);
    int64_t copied = co_await coax_copy(output, peer);
    *peer_has_finished = true;
    int closed = co_await coax_close(output);
    return copied < 0 ? (int)copied : closed;
}

static co_async int copy_both_ways(coax_stream *peer) {
    bool peer_has_finished = false;
    co_scope {
        co_try co_spawn send_input(peer, &peer_has_finished);
        co_try co_spawn print_output(peer, &peer_has_finished);
    }
    return 0;
}

static co_async int talk(const char *address, coax_tls_config *config) {
    coax_stream *peer;
    co_try co_await coax_tls_connect(&peer, address, config);
    int error = co_await copy_both_ways(peer);
    int closed = co_await coax_close(peer);
    return error ? error : closed;
}

co_async int main(int argc, char **argv) {
    bool has_ca = argc == 4 && strcmp(argv[1], "--ca") == 0;
    if (!has_ca && (argc != 2 || argv[1][0] == '-')) {
        fputs("usage: tls-cat [--ca FILE] HOST:PORT\n", stderr);
        return 1;
    }
    const char *address = argv[argc - 1];
    coax_tls_config *config = NULL;
    co_defer coax_tls_config_free(config);
    if (has_ca) {
        int error =
            co_await coax_tls_client_config(&config, &(coax_tls_options){.ca_file = argv[2]});
        if (error) return fail(argv[2], error);
    }
    int error = co_await talk(address, config);
    return error ? fail(address, error) : 0;
}
