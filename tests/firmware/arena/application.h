/* What each of these programs defines. */
#ifndef COAX_TESTS_FIRMWARE_ARENA_APPLICATION_H
#define COAX_TESTS_FIRMWARE_ARENA_APPLICATION_H

#include <coax.h>

/* Returns 0 if all went well. */
co_async int application(void);

#endif
