/* A UDP echo server with no event loop: it blocks in recvmmsg, and answers with sendmmsg. */
#define _GNU_SOURCE
#include "batch.h"

#include <stdio.h>

int main(void) {
    static struct batch batch;
    static struct sockaddr_in senders[BATCH_MAX];
    struct sockaddr_in own = loopback(0);
    int udp = socket(AF_INET, SOCK_DGRAM, 0);
    if (udp < 0 || bind(udp, (struct sockaddr *)&own, sizeof own) ||
        getsockname(udp, (struct sockaddr *)&own, &(socklen_t){sizeof own}))
        return 1;
    printf("127.0.0.1:%d\n", ntohs(own.sin_port));
    (void)fflush(stdout);
    prepare_batch(&batch, CAPACITY);
    for (int i = 0; i < BATCH_MAX; i++) {
        batch.messages[i].msg_hdr.msg_name = &senders[i];
        batch.messages[i].msg_hdr.msg_namelen = sizeof senders[i];
    }
    for (int count; (count = recvmmsg(udp, batch.messages, BATCH_MAX, MSG_WAITFORONE, NULL)) > 0;) {
        for (int i = 0; i < count; i++) batch.parts[i].iov_len = batch.messages[i].msg_len;
        if (sendmmsg(udp, batch.messages, count, 0) != count) break;
        for (int i = 0; i < count; i++) batch.parts[i].iov_len = CAPACITY;
    }
    return 1;
}
