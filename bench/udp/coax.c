/* A UDP echo server, as ordinary code with default settings. It prints its address. */
#include <coax.h>

#include <stdio.h>

co_async int main(void) {
    coax_udp *udp;
    co_try coax_udp_bind(&udp, "127.0.0.1:0");
    co_defer coax_udp_close(udp);
    coax_address address;
    co_try coax_udp_address(udp, &address);
    puts(address.text);
    (void)fflush(stdout);
    for (;;) {
        static char bytes[2048];
        ptrdiff_t size = co_try co_await coax_udp_receive(udp, bytes, sizeof bytes, &address);
        co_try co_await coax_udp_send(udp, bytes, (size_t)size, address.text);
    }
}
