/* What files and file streams share. */
#ifndef COAX_IO_FILE_H
#define COAX_IO_FILE_H

#include "io/driver.h"

/* An offset that means the descriptor's own position, which then advances. */
enum { COAX__AT_POSITION = -1 };

/* Returns a descriptor that blocks, or an error. */
co_async int coax__open_file_descriptor(const char *path, int flags, int mode);

/* Returns the type bits of st_mode, or an error. Unlike fstat it never asks a file server. */
int coax__file_mode(int descriptor);

/* Cancellation has no effect on the next four. */

co_async int coax__close_file_descriptor(int descriptor);

/* Returns the number of bytes, which may be less than there are; 0 at the end; or an error. */
co_async ptrdiff_t coax__read_file(int descriptor, void *buffer, size_t size, int64_t offset);

/* Brings part of a file into the page cache, unless it seems to be there. Returns 0 or an error. */
co_async int coax__cache_file(int descriptor, size_t size, int64_t offset);

/* Returns 0 once all is written, or an error. */
co_async int coax__write_file(int descriptor, const void *bytes, size_t size, int64_t offset);

/* Makes a stream of a regular file or a disk, which then owns the descriptor. Returns 0 or an
 * error. */
int coax__adopt_file(coax_stream **out, int descriptor);

#endif
