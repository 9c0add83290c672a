/* Shared by the C servers: command line, listening socket, frame codec. */
#ifndef PEERS_COMMON_H
#define PEERS_COMMON_H
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_BODY = 1 << 20, READ_SIZE = 64 << 10, MAX_THREADS = 256 };

static bool framed;
static int port, threads = 1;
static pthread_barrier_t all_ready;

static inline _Noreturn void die(const char *what) {
    perror(what);
    exit(1);
}

static inline void *must(void *p) {
    if (!p) die("out of memory");
    return p;
}

/* True if $PEERS_OPTS names this switch. The floors use it to vary one technique. */
static inline bool opt(const char *name) {
    const char *s = getenv("PEERS_OPTS");
    return s && strstr(s, name);
}

struct buf {
    uint8_t *p;
    size_t len, cap;
};

static inline uint8_t *buf_extend(struct buf *b, size_t n) {
    if (b->cap - b->len < n) {
        b->cap = b->len + n > 2 * b->cap ? b->len + n : 2 * b->cap;
        b->p = must(realloc(b->p, b->cap));
    }
    b->len += n;
    return b->p + b->len - n;
}

static inline void buf_append(struct buf *b, const uint8_t *p, size_t n) {
    if (n) memcpy(buf_extend(b, n), p, n);
}

static inline void buf_free(struct buf *b) {
    free(b->p);
    *b = (struct buf){0};
}

/* Appends to `out` the reply to every whole frame in `partial` + `in`, and leaves the rest in
 * `partial`, which owns no memory between frames. False if a frame is too long. */
static inline bool frames_feed(struct buf *partial, const uint8_t *in, size_t n, struct buf *out) {
    if (partial->len) {
        buf_append(partial, in, n);
        in = partial->p;
        n = partial->len;
    }
    while (n >= 4) {
        uint32_t be, sum = 0;
        memcpy(&be, in, 4);
        size_t len = ntohl(be);
        if (len > MAX_BODY) return false;
        if (n - 4 < len) break;
        for (size_t i = 0; i < len; i++) sum += in[4 + i];
        uint8_t *reply = buf_extend(out, len + 8);
        be = htonl(len + 4);
        memcpy(reply, &be, 4);
        memcpy(reply + 4, in + 4, len);
        be = htonl(sum);
        memcpy(reply + 4 + len, &be, 4);
        in += 4 + len;
        n -= 4 + len;
    }
    if (!partial->len) {
        buf_append(partial, in, n);
    } else if (!n) {
        buf_free(partial);
    } else if (in != partial->p) {
        memmove(partial->p, in, n);
        partial->len = n;
    }
    return true;
}

/* On Linux accepted sockets inherit TCP_NODELAY from the listener. */
static inline int listen_socket(int flags) {
    int one = 1, fd = socket(AF_INET, SOCK_STREAM | flags, 0);
    struct sockaddr_in a = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (fd < 0) die("socket");
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &one, sizeof one);
    if (threads > 1) setsockopt(fd, SOL_SOCKET, SO_REUSEPORT, &one, sizeof one);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &one, sizeof one);
    if (bind(fd, (struct sockaddr *)&a, sizeof a) || listen(fd, 4096)) die("bind");
    return fd;
}

/* Every loop calls this once it is listening. */
static inline void announce(void) {
    if (pthread_barrier_wait(&all_ready) == PTHREAD_BARRIER_SERIAL_THREAD) {
        puts("listening");
        fflush(stdout);
    }
}

/* Runs one independent loop per thread. */
static inline int server_main(int argc, char **argv, void *(*loop)(void *)) {
    if (argc > 3) threads = atoi(argv[3]);
    if (argc < 3 || (strcmp(argv[2], "raw") && strcmp(argv[2], "framed")) || threads < 1 ||
        threads > MAX_THREADS) {
        fprintf(stderr, "usage: %s PORT raw|framed [THREADS]\n", argv[0]);
        return 2;
    }
    port = atoi(argv[1]);
    framed = !strcmp(argv[2], "framed");
    signal(SIGPIPE, SIG_IGN);
    pthread_barrier_init(&all_ready, NULL, threads);
    for (int i = 1; i < threads; i++) {
        pthread_t t;
        if ((errno = pthread_create(&t, NULL, loop, NULL))) die("pthread_create");
    }
    loop(NULL);
    return 0;
}
#endif
