/* coax_sweep_cancellation, for scenarios that must have a suspension to cancel at. */
#ifndef COAX_TESTS_IO_SWEEP_H
#define COAX_TESTS_IO_SWEEP_H

#include "check.h"

#include <coax.h>
#include <coax/testing.h>

#include <stdbool.h>

static inline co_async void sweep_cancellation(coax_sweep_scenario *scenario) {
    int cancellations = co_await coax_sweep_cancellation(scenario, NULL);
    printf("  cancelled at %d moments\n", cancellations);
    CHECK(cancellations > 0);
}

#endif
