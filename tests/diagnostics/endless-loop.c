#include "prelude.h"

co_async void ticks(void) {
    for (;;) {
        co_await coax_sleep(COAX_SECOND);
        plain(1);
    }
}

co_async void rests(void) {
    while (1) co_await rest();
}
