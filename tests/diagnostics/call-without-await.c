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
