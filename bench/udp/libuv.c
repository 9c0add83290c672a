/* A UDP echo server on libuv, in its fastest form: recvmmsg in, and uv_udp_try_send out. */
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

static void lend_buffer(uv_handle_t *udp, size_t suggested, uv_buf_t *buffer) {
    (void)udp, (void)suggested;
    static char bytes[20 * 64 * 1024]; /* as many datagrams as libuv takes at once */
    *buffer = uv_buf_init(bytes, sizeof bytes);
}

static void answer(uv_udp_t *udp, ssize_t size, const uv_buf_t *buffer, const struct sockaddr *from,
                   unsigned flags) {
    (void)flags;
    if (!from) return;
    uv_buf_t reply = uv_buf_init(buffer->base, (unsigned)size);
    if (uv_udp_try_send(udp, &reply, 1, from) != size) exit(1);
}

int main(void) {
    static uv_udp_t udp;
    struct sockaddr_in own;
    if (uv_udp_init_ex(uv_default_loop(), &udp, AF_INET | UV_UDP_RECVMMSG) ||
        uv_ip4_addr("127.0.0.1", 0, &own) || uv_udp_bind(&udp, (struct sockaddr *)&own, 0) ||
        uv_udp_getsockname(&udp, (struct sockaddr *)&own, &(int){sizeof own}) ||
        uv_udp_recv_start(&udp, lend_buffer, answer))
        return 1;
    printf("127.0.0.1:%d\n", ntohs(own.sin_port));
    (void)fflush(stdout);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
