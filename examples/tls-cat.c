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

struct talk {
    coax_stream *peer;
    bool peer_has_finished;
    const char *culprit; /* what an error is about */
};

static int fail(const char *subject, int error) {
    fprintf(stderr, "tls-cat: %s: %s\n", subject, coax_strerror(error));
    return 1;
}

static int blame(struct talk *talk, const char *culprit, int result) {
    if (result < 0 && !coax_cancelled()) talk->culprit = culprit;
    return result;
}

static co_async int next_input(struct talk *talk, coax_stream *input, coax_view *out) {
    int result;
    do {
        co_timeout (COAX_SECOND / 2) { result = co_await coax_read_some(input, out); }
        if (result != -ETIMEDOUT) return result;
    } while (!talk->peer_has_finished);
    return 0;
}

static co_async int send_input(struct talk *talk) {
    coax_stream *input;
    co_try blame(talk, "standard input", coax_adopt(&input, 0));
    co_defer co_await coax_close(input);
    coax_view bytes;
    while (co_try blame(talk, "standard input", co_await next_input(talk, input, &bytes))) {
        /* What the peer said last may explain this error, which coax_close gives again. */
        if (co_await coax_write(talk->peer, bytes.data, bytes.size) < 0) return 0;
    }
    if (!talk->peer_has_finished) co_await coax_shutdown(talk->peer);
    return 0;
}

static co_async int print_output(struct talk *talk) {
    coax_stream *output;
    co_try blame(talk, "standard output", coax_adopt(&output, 1));
    int64_t copied = co_await coax_copy(output, talk->peer);
    talk->peer_has_finished = true;
    /* If it was the output that failed the copy, this says so again. */
    co_try blame(talk, "standard output", co_await coax_close(output));
    return copied < 0 ? (int)copied : 0;
}

static co_async int copy_both_ways(struct talk *talk) {
    co_scope {
        co_try co_spawn send_input(talk);
        co_try co_spawn print_output(talk);
    }
    return 0;
}

static co_async int talk_to(const char *address, coax_tls_config *config) {
    struct talk talk = {.culprit = address};
    int error = co_await coax_tls_connect(&talk.peer, address, config);
    if (error) return fail(error == -EINVAL ? "expected HOST:PORT" : address, error);
    error = co_await copy_both_ways(&talk);
    int closed = co_await coax_close(talk.peer);
    return error || closed ? fail(talk.culprit, error ? error : closed) : 0;
}

co_async int main(int argc, char **argv) {
    bool has_ca = argc == 4 && strcmp(argv[1], "--ca") == 0;
    if (!has_ca && (argc != 2 || argv[1][0] == '-')) {
        fputs("usage: tls-cat [--ca FILE] HOST:PORT\n", stderr);
        return 1;
    }
    coax_tls_config *config = NULL;
    co_defer coax_tls_config_free(config);
    if (has_ca) {
        int error =
            co_await coax_tls_client_config(&config, &(coax_tls_options){.ca_file = argv[2]});
        if (error) return fail(argv[2], error);
    }
    return co_await talk_to(argv[argc - 1], config);
}
