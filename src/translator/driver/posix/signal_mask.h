#ifndef COAX_DRIVER_SIGNAL_MASK_H
#define COAX_DRIVER_SIGNAL_MASK_H

#include <signal.h>

/* The signal mask that coaxcc was started with. */
const sigset_t *interrupt_original_mask(void);

#endif
