/* Peer: libuv callbacks. One read buffer per loop, uv_try_write first, and a queued uv_write
 * (with reading stopped) only when the socket is full. */
#include "frames.h"
#include <uv.h>

struct shared {
    struct buf out;
    char in[READ_SIZE];
};

struct conn {
    uv_tcp_t tcp;
    struct buf partial;
};

struct queued_write {
    uv_write_t req;
    char data[];
};

static void on_read(uv_stream_t *s, ssize_t n, const uv_buf_t *in);

static void on_close(uv_handle_t *h) {
    buf_free(&((struct conn *)h)->partial);
    free(h);
}

static void finish(uv_stream_t *s) {
    if (!uv_is_closing((uv_handle_t *)s)) uv_close((uv_handle_t *)s, on_close);
}

static void on_alloc(uv_handle_t *h, size_t suggested, uv_buf_t *b) {
    (void)suggested;
    *b = uv_buf_init(((struct shared *)h->loop->data)->in, READ_SIZE);
}

static void on_written(uv_write_t *req, int status) {
    uv_stream_t *s = req->handle;
    free(req);
    if (status < 0 || uv_read_start(s, on_alloc, on_read)) finish(s);
}

static bool answer(uv_stream_t *s, uv_buf_t reply) {
    if (framed) {
        struct buf *out = &((struct shared *)s->loop->data)->out;
        out->len = 0;
        if (!frames_feed(&((struct conn *)s)->partial, (uint8_t *)reply.base, reply.len, out))
            return false;
        if (!out->len) return true;
        reply = uv_buf_init((char *)out->p, out->len);
    }
    int sent = uv_try_write(s, &reply, 1);
    if (sent == UV_EAGAIN) sent = 0;
    if (sent < 0) return false;
    size_t left = reply.len - sent;
    if (!left) return true;
    struct queued_write *w = must(malloc(sizeof *w + left));
    reply = uv_buf_init(memcpy(w->data, reply.base + sent, left), left);
    uv_read_stop(s);
    if (!uv_write(&w->req, s, &reply, 1, on_written)) return true;
    free(w);
    return false;
}

static void on_read(uv_stream_t *s, ssize_t n, const uv_buf_t *in) {
    if (n < 0 || (n > 0 && !answer(s, uv_buf_init(in->base, n)))) finish(s);
}

static void on_connection(uv_stream_t *listener, int status) {
    if (status < 0) return;
    struct conn *c = must(calloc(1, sizeof *c));
    uv_stream_t *s = (uv_stream_t *)&c->tcp;
    uv_tcp_init(listener->loop, &c->tcp);
    if (uv_accept(listener, s) || uv_read_start(s, on_alloc, on_read)) finish(s);
}

static void *run(void *unused) {
    (void)unused;
    uv_loop_t loop;
    uv_tcp_t listener;
    if ((errno = -uv_loop_init(&loop))) die("uv_loop_init");
    loop.data = must(calloc(1, sizeof(struct shared)));
    uv_tcp_init(&loop, &listener);
    if ((errno = -uv_tcp_open(&listener, listen_socket(SOCK_NONBLOCK))) ||
        (errno = -uv_listen((uv_stream_t *)&listener, 4096, on_connection)))
        die("uv_listen");
    announce();
    uv_run(&loop, UV_RUN_DEFAULT);
    return NULL;
}

int main(int argc, char **argv) { return server_main(argc, argv, run); }
