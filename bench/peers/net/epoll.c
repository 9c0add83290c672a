/* Floor: an edge-triggered epoll state machine. One read buffer and one reply buffer per loop,
 * no read after a short read, one send per read. An idle connection owns no buffer.
 *
 * PEERS_OPTS: eagain (read until EAGAIN), level (level-triggered), rw (read/write for recv/send).
 */
#include "frames.h"
#include "techniques.h"
#include <sys/epoll.h>

struct conn {
    int fd;
    uint32_t sent; /* bytes of `unsent` that are gone already */
    struct buf partial, unsent;
};

struct loop {
    int ep;
    struct buf out;
    uint8_t in[READ_SIZE];
};

static bool until_eagain, use_rw;
static uint32_t trigger;

static void watch(struct loop *l, struct conn *c, int op, uint32_t events) {
    struct epoll_event ev = {.events = events | trigger, .data.ptr = c};
    if (epoll_ctl(l->ep, op, c->fd, &ev)) die("epoll_ctl");
}

/* Bytes taken by the socket, or -1 if it is broken. */
static ssize_t put(int fd, const uint8_t *p, size_t n) {
    ssize_t r = use_rw ? write(fd, p, n) : send(fd, p, n, 0);
    return r < 0 && errno == EAGAIN ? 0 : r;
}

/* False once the connection is finished. */
static bool on_readable(struct loop *l, struct conn *c, uint32_t events) {
    /* A FIN that came with the data gives no second edge, so then a short read proves nothing. */
    bool drain = until_eagain || (events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR));
    for (int turns = 0; turns < 16; turns++) {
        ssize_t n = use_rw ? read(c->fd, l->in, READ_SIZE) : recv(c->fd, l->in, READ_SIZE, 0);
        if (n <= 0) return n < 0 && errno == EAGAIN;
        const uint8_t *reply = l->in;
        size_t len = n;
        if (framed) {
            l->out.len = 0;
            if (!frames_feed(&c->partial, l->in, n, &l->out)) return false;
            reply = l->out.p;
            len = l->out.len;
        }
        ssize_t sent = len ? put(c->fd, reply, len) : 0;
        if (sent < 0) return false;
        if ((size_t)sent < len) {
            buf_append(&c->unsent, reply + sent, len - sent);
            watch(l, c, EPOLL_CTL_MOD, EPOLLOUT);
            return true;
        }
        if (n < READ_SIZE && !drain) return true;
    }
    watch(l, c, EPOLL_CTL_MOD,
          EPOLLIN | EPOLLRDHUP); /* let the others run; this re-arms the edge */
    return true;
}

static bool on_writable(struct loop *l, struct conn *c) {
    ssize_t sent = put(c->fd, c->unsent.p + c->sent, c->unsent.len - c->sent);
    if (sent < 0) return false;
    c->sent += sent;
    if (c->sent == c->unsent.len) {
        buf_free(&c->unsent);
        c->sent = 0;
        watch(l, c, EPOLL_CTL_MOD, EPOLLIN | EPOLLRDHUP);
    }
    return true;
}

static void *run(void *unused) {
    (void)unused;
    struct loop *l = must(calloc(1, sizeof *l));
    int listener = listen_socket(SOCK_NONBLOCK);
    /* The listener is level-triggered and gets one accept per event: a failing accept4 is dear,
     * because the kernel allocates the new socket before it looks at the queue. */
    struct epoll_event events[256], ev = {.events = EPOLLIN};
    if ((l->ep = epoll_create1(0)) < 0 || epoll_ctl(l->ep, EPOLL_CTL_ADD, listener, &ev))
        die("epoll");
    announce();
    for (;;) {
        int n = epoll_wait(l->ep, events, 256, -1);
        for (int i = 0; i < n; i++) {
            struct conn *c = events[i].data.ptr;
            if (!c) {
                int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK);
                if (fd < 0) continue;
                c = must(calloc(1, sizeof *c));
                c->fd = fd;
                watch(l, c, EPOLL_CTL_ADD, EPOLLIN | EPOLLRDHUP);
            } else if (!(c->unsent.len ? on_writable(l, c) : on_readable(l, c, events[i].events))) {
                close(c->fd);
                buf_free(&c->partial);
                buf_free(&c->unsent);
                free(c);
            }
        }
    }
    return NULL;
}

int main(int argc, char **argv) {
    until_eagain = opt("eagain");
    use_rw = opt("rw");
    trigger = opt("level") ? 0 : EPOLLET;
    return server_main(argc, argv, run);
}
