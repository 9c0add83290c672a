/* What the programs that call recvmmsg and sendmmsg share. */
#ifndef BENCH_UDP_BATCH_H
#define BENCH_UDP_BATCH_H

#include <netinet/in.h>
#include <sys/socket.h>

enum { BATCH_MAX = 32, CAPACITY = 2048 };

struct batch {
    struct mmsghdr messages[BATCH_MAX];
    struct iovec parts[BATCH_MAX];
    char bytes[BATCH_MAX][CAPACITY];
};

static inline void prepare_batch(struct batch *batch, size_t size) {
    for (int i = 0; i < BATCH_MAX; i++) {
        batch->parts[i] = (struct iovec){batch->bytes[i], size};
        batch->messages[i].msg_hdr = (struct msghdr){.msg_iov = &batch->parts[i], .msg_iovlen = 1};
    }
}

static inline struct sockaddr_in loopback(int port) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

#endif
