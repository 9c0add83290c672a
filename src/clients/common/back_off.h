/* The pauses between failed attempts to connect, which double up to a second. */
#ifndef COAX_CLIENTS_BACK_OFF_H
#define COAX_CLIENTS_BACK_OFF_H

#include <coax.h>

/* Zeroed unless the last attempt failed. */
struct back_off {
    int64_t pause, retry_at;
};

static inline void back_off(struct back_off *self, int64_t first_pause) {
    int64_t now = coax_now();
    if (now < self->retry_at) return; /* attempts that fail together count once */
    self->pause = self->pause ? 2 * self->pause : first_pause;
    if (self->pause > COAX_SECOND) self->pause = COAX_SECOND;
    /* The clock's low digits keep apart the processes that lost their server together. */
    self->retry_at = now + self->pause - now % 1009 * self->pause / 2018;
}

#endif
