/* Shared by the C servers: command line, listening socket, threads. */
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

enum { READ_SIZE = 64 << 10, MAX_THREADS = 256 };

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
