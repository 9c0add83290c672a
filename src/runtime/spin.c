#include "runtime/spin.h"

#include "platform/platform.h"

#include <coax/clock.h>

enum {
    /* Longer than a sleeping thread takes to wake, or two that both slept would never catch up. */
    SPIN_NS = 50000,
    LOOKS_PER_CLOCK_READING = 16,
};

bool coax__spin(struct coax__spinner *spinner, bool (*has_come)(void *data), void *data,
                int64_t deadline) {
    for (int64_t end = 0, now = -1; now < end; now = coax_now()) {
        if (has_come(data)) {
            spinner->penalty = 0;
            return true;
        }
        if (now >= deadline) return false;
        if (!end) end = coax_now() + SPIN_NS;
    }
    spinner->waits_to_skip = spinner->penalty;
    spinner->penalty = (uint8_t)(spinner->penalty << 1 | 1);
    return false;
}

static bool is_set(void *pointer) {
    for (int look = 0; look < LOOKS_PER_CLOCK_READING; look++) {
        if (__atomic_load_n((void **)pointer, __ATOMIC_RELAXED)) return true;
        coax__relax();
    }
    return false;
}

bool coax__spin_until_set(struct coax__spinner *spinner, void **pointer, int64_t deadline) {
    return coax__spin(spinner, is_set, (void *)pointer, deadline);
}
