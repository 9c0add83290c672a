/* One coax_on_tick makes many cases. */
#include "application.h"

co_async int application(void) {
    coax_ticker ticker = {.period_ns = COAX_MILLISECOND};
    coax_case cases[20];
    for (int i = 0; i < 20; i++) cases[i] = coax_on_tick(&ticker);
    return co_await coax_select_among(cases, 20) < 0;
}
