/* echo-client [ADDRESS]: three clients talk to an echo server at once, and say how it went. */
#include <coax.h>

#include <errno.h>
#include <stdio.h>
#include <string.h>

static co_async int exchange(coax_stream *server, const char *name, const char *word) {
    int64_t start = coax_now();
    coax_view reply;
    co_try co_await coax_write(server, word, strlen(word));
    if (!co_try co_await coax_read_view(server, &reply, strlen(word))) return -ECONNRESET;
    printf("%s sent \"%s\" and got \"%.*s\" back after %lld us\n", name, word, (int)reply.size,
           reply.data, (long long)((coax_now() - start) / COAX_MICROSECOND));
    return memcmp(reply.data, word, reply.size) == 0 ? 0 : -EBADMSG;
}

static co_async int talk(const char *address, const char *name) {
    coax_stream *server;
    co_try co_await coax_connect(&server, address);
    co_defer co_await coax_close(server);
    co_try co_await exchange(server, name, "hello");
    return co_await exchange(server, name, "goodbye");
}

co_async int main(int argc, char **argv) {
    const char *address = argc > 1 ? argv[1] : "127.0.0.1:7000";
    co_timeout (5 * COAX_SECOND) {
        co_try co_spawn talk(address, "Client 1");
        co_try co_spawn talk(address, "Client 2");
        co_try co_spawn talk(address, "Client 3");
    }
    printf("%s echoed everything.\n", address);
    return 0;
}
