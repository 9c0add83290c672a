#include "prelude.h"

struct service {
    co_async int (*handle)(int);
};

co_async int forgets(struct service *service) {
	get(1);
    numbers(2);
    return /* größer */ get(2) + service->handle(3);
}

int from_plain_code(void) { return get(1); }

co_async void through_the_library(coax_channel(int) channel) {
    plain(1), coax_channel_send(channel, 1);
    co_await coax_join(get(1));
}
