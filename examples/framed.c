/* framed [ADDRESS]: a length-prefixed protocol whose parser is three coroutines deep.
 *
 * A request is a 4-byte big-endian length and a body of at most 1 MiB. Its reply is a frame that
 * holds the body and the 32-bit sum of its bytes. coax_read_frame would do all the parsing here;
 * it is spelled out to show that any level may wait, with no state machine in sight. */
#include <coax.h>

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

struct request {
    coax_view body;
    uint32_t checksum;
};

static uint32_t sum_of(coax_view bytes) {
    uint32_t sum = 0;
    for (size_t i = 0; i < bytes.size; i++) sum += (unsigned char)bytes.data[i];
    return sum;
}

/* Like coax's own reads, each level returns 1, 0 at the end of the stream, or an error. */

static co_async int read_length(coax_stream *peer, uint32_t *length) {
    coax_view bytes;
    if (!co_try co_await coax_read_view(peer, &bytes, sizeof *length)) return 0;
    memcpy(length, bytes.data, sizeof *length);
    *length = ntohl(*length);
    return 1;
}

static co_async int read_body(coax_stream *peer, coax_view *body) {
    uint32_t length;
    if (!co_try co_await read_length(peer, &length)) return 0;
    /* The stream's read limit turns down a length above 1 MiB. */
    if (!co_try co_await coax_read_view(peer, body, length)) return -EPROTO;
    return 1;
}

static co_async int read_request(coax_stream *peer, struct request *request) {
    if (!co_try co_await read_body(peer, &request->body)) return 0;
    request->checksum = sum_of(request->body);
    return 1;
}

static co_async int answer(coax_stream *peer, void *data) {
    (void)data;
    struct request request;
    while (co_try co_await read_request(peer, &request)) {
        uint32_t checksum = htonl(request.checksum);
        coax_view reply[] = {request.body, {(char *)&checksum, sizeof checksum}};
        co_try co_await coax_write_framev(peer, reply, 2);
    }
    return 0;
}

co_async int main(int argc, char **argv) {
    coax_listener *listener;
    co_try coax_listen(&listener, argc > 1 ? argv[1] : "127.0.0.1:7001");
    co_defer coax_listener_close(listener);
    coax_address address;
    co_try coax_listener_address(listener, &address);
    printf("listening on %s\n", address.text);
    fflush(stdout);
    return co_await coax_serve(listener, answer, NULL);
}
