#include <coax.h>

static co_async int echo(coax_stream *peer) {
    co_defer co_await coax_close(peer);
    for (;;) {
        char buf[1024];
        ptrdiff_t n;
        co_timeout (30 * COAX_SECOND) { n = co_await coax_read(peer, buf, sizeof buf); }
        if (n <= 0) return n;
        co_try co_await coax_write(peer, buf, n);
    }
}

co_async int main(void) {
    coax_listener *listener;
    co_try coax_listen(&listener, "127.0.0.1:7000");
    co_defer coax_listener_close(listener);
    co_scope {
        for (;;) {
            coax_stream *peer;
            co_try co_await coax_accept(listener, &peer);
            co_spawn echo(peer);
        }
    }
}
