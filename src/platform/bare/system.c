/* What is left of the platform's other duties when there is no system. */
#include "platform/platform.h"

struct coax__loop *coax__thread_loop;

/* Handlers share nothing that the lock guards. */
void coax__lock_shared(void) {}
void coax__unlock_shared(void) {}
