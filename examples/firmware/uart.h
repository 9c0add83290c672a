/* The console, driven by interrupts. */
#ifndef FIRMWARE_UART_H
#define FIRMWARE_UART_H

#include <coax.h>

/* Sends the bytes in one piece, after those of earlier callers.
 * Returns: 0; -ECANCELED or -ETIMEDOUT.
 * Cancel:  safe. Once it has begun, it goes on to the end. */
co_async int uart_write(const char *bytes, size_t size);

/* For one task at a time.
 * Returns: the next byte; -ECANCELED or -ETIMEDOUT.
 * Cancel:  safe. */
co_async int uart_read(void);

#endif
