#ifndef FIRMWARE_APPLICATION_H
#define FIRMWARE_APPLICATION_H

#include <coax.h>

/* Runs the tasks to their end. Returns 0 or an error. */
co_async int application(void);

#endif
