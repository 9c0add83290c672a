/* The checks of transfer.h, on every kind of descriptor. */
#include "transfer.h"

/* A read stops short at TCP's urgent mark, and no further event comes for the rest. */
static co_async void urgent_data(struct pair pair) {
    co_scope {
        co_spawn hear(pair.far, "abcd");
        co_await settle();
        CHECK_EQ(3, send(coax_descriptor(pair.near), "ab!", 3, MSG_OOB));
        co_await say(pair.near, "cd");
    }
}

int main(void) {
    need_backend();
    for (enum transport kind = TCP; kind < TRANSPORTS; kind++)
        if (kind != TCP6 || has_ipv6()) check_transfers(kind);
    RUN(on(TCP, urgent_data));
}
