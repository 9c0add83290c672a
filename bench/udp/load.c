/* udp-load PORT PEERS BURST SIZE ROUNDS
 *
 * In each round every peer sends a burst of numbered datagrams, and then checks their echoes. */
#define _GNU_SOURCE
#include "batch.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { PEERS_MAX = 64 };

static struct batch requests, replies;

static int open_peer(int port) {
    struct sockaddr_in server = loopback(port);
    struct timeval patience = {.tv_sec = 5};
    int udp = socket(AF_INET, SOCK_DGRAM, 0);
    if (udp < 0 || setsockopt(udp, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) ||
        connect(udp, (struct sockaddr *)&server, sizeof server))
        exit(1);
    return udp;
}

static bool is_echoed(int udp, int burst, int size) {
    if (recvmmsg(udp, replies.messages, burst, 0, NULL) != burst) return false;
    for (int i = 0; i < burst; i++)
        if ((int)replies.messages[i].msg_len != size ||
            memcmp(replies.bytes[i], requests.bytes[i], size) != 0)
            return false;
    return true;
}

static int number(const char *text) { return (int)strtol(text, NULL, 10); }

int main(int argc, char **argv) {
    if (argc != 6) return 2;
    int count = number(argv[2]), burst = number(argv[3]), size = number(argv[4]);
    if (count > PEERS_MAX || burst > BATCH_MAX || size > CAPACITY) return 2;
    int peers[PEERS_MAX];
    for (int i = 0; i < count; i++) peers[i] = open_peer(number(argv[1]));
    prepare_batch(&requests, size);
    prepare_batch(&replies, CAPACITY);
    for (int round = number(argv[5]); round > 0; round--) {
        for (int i = 0; i < burst; i++)
            memcpy(requests.bytes[i], (int[]){round, i}, sizeof(int[2]));
        for (int i = 0; i < count; i++)
            if (sendmmsg(peers[i], requests.messages, burst, 0) != burst) return 1;
        for (int i = 0; i < count; i++) {
            if (is_echoed(peers[i], burst, size)) continue;
            (void)fputs("udp-load: an echo is wrong or missing\n", stderr);
            return 1;
        }
    }
    return 0;
}
