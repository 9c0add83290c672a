/* So small that no margin elsewhere hides a mistake in the loop's share. */
#include "application.h"

co_async int application(void) { return co_await coax_sleep(COAX_MILLISECOND); }
