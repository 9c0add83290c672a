/* Waiting briefly without sleeping, for as long as that pays. Each spin that comes to nothing
 * doubles the number of waits that go without one, so on a single core, or between slow peers,
 * spinning all but stops. */
#ifndef COAX_RUNTIME_SPIN_H
#define COAX_RUNTIME_SPIN_H

#include <stdbool.h>
#include <stdint.h>

struct coax__spinner {
    uint8_t waits_to_skip, penalty;
};

static inline bool coax__should_spin(struct coax__spinner *spinner) {
    if (!spinner->waits_to_skip) return true;
    spinner->waits_to_skip--;
    return false;
}

/* Returns whether it came. */
bool coax__spin(struct coax__spinner *spinner, bool (*has_come)(void *data), void *data,
                int64_t deadline);

/* Returns whether the atomic pointer was seen to be set. Orders nothing. */
bool coax__spin_until_set(struct coax__spinner *spinner, void **pointer, int64_t deadline);

#endif
