/* tls-echo PEM echo|take|give: a TLS server, as ordinary code with default settings. It echoes; or
 * takes what comes; or gives 64 KiB after 64 KiB. It prints its port. */
#include <coax/tls.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

static co_async int echo(coax_stream *peer, void *config) {
    co_try co_await coax_tls_start_server(peer, config);
    coax_view bytes;
    while (co_try co_await coax_read_some(peer, &bytes))
        co_try co_await coax_write(peer, bytes.data, bytes.size);
    return 0;
}

static co_async int take(coax_stream *peer, void *config) {
    co_try co_await coax_tls_start_server(peer, config);
    coax_view bytes;
    while (co_try co_await coax_read_some(peer, &bytes)) continue;
    return 0;
}

static co_async int give(coax_stream *peer, void *config) {
    static const char block[64 * 1024];
    co_try co_await coax_tls_start_server(peer, config);
    while (co_await coax_write(peer, block, sizeof block) == 0) continue;
    return 0;
}

co_async int main(int argc, char **argv) {
    if (argc != 3) return -EINVAL;
    coax_handler *handler = !strcmp(argv[2], "take")   ? take
                            : !strcmp(argv[2], "give") ? give
                                                       : echo;
    coax_tls_config *config;
    co_try co_await coax_tls_server_config(&config,
                                           &(coax_tls_options){.certificate_file = argv[1]});
    co_defer coax_tls_config_free(config);
    coax_listener *listener;
    co_try coax_listen(&listener, "127.0.0.1:0");
    co_defer coax_listener_close(listener);
    printf("%d\n", coax_listener_port(listener));
    (void)fflush(stdout);
    return co_await coax_serve(listener, handler, &(coax_server_options){.data = config});
}
