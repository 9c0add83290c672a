/* Files, without blocking the loop. The `flags` and `mode` of these calls are those of open(2),
 * from <fcntl.h>.
 *
 * These hold for every call:
 * Threads:   a file belongs to the loop that opened it.
 * Ownership: paths and buffers are borrowed until the call completes, and neither the kernel nor
 *            another thread touches them afterwards.
 * Sharing:   any number of tasks may use a file at once. Their calls take effect in any order.
 * Cancel:    safe. A call that has reached the disk waits for it, and then its success wins. */
#ifndef COAX_FILE_H
#define COAX_FILE_H

#include <coax/stream.h>

typedef struct coax_file coax_file;

typedef struct coax_file_status {
    uint64_t size;
    int64_t modified_ns; /* since 1970 */
    uint32_t mode;       /* st_mode: the type, for S_ISREG and the like, and the permissions */
} coax_file_status;

/* O_CLOEXEC is always added.
 * Returns:   0, or the system's error, with *out set to NULL.
 * Ownership: the file is the caller's, to be closed by coax_file_close. */
co_async int coax_file_open(coax_file **out, const char *path, int flags, int mode);

/* Returns: the number of bytes, which is less than `size` only at the end of the file; or an error,
 *          after which the buffer's contents are unspecified. */
co_async ptrdiff_t coax_file_read(coax_file *file, void *buf, size_t size, uint64_t offset);

/* With O_APPEND the bytes go to the end of the file, whatever the offset.
 * Returns: 0 once the kernel has all the bytes; or an error, such as -ENOSPC, after which it may
 *          have some.
 * Cancel:  safe at any size: either nothing is written or everything. */
co_async int coax_file_write(coax_file *file, const void *buf, size_t size, uint64_t offset);

/* fsync: returns 0 once the writes that have completed are on the disk, or an error. */
co_async int coax_file_sync(coax_file *file);

/* Each returns 0 or the system's error. coax_stat follows symbolic links. */
co_async int coax_file_stat(coax_file *file, coax_file_status *out);
co_async int coax_stat(coax_file_status *out, const char *path);

/* Waits for the calls in progress, which end as usual, and always frees the file. NULL is allowed.
 * Returns: 0, or an error that the file system had kept back. Calls begun meanwhile give -EBADF.
 * Cancel:  has no effect on it. */
co_async int coax_file_close(coax_file *file);

/* For coax_sendfile, and for other system calls in a co_offload. Do not close it. */
int coax_file_descriptor(const coax_file *file);

/* Opens a file as a stream, to be read or written in sequence. Writes gather while an earlier one
 * is under way, until coax_flush or coax_close. For any file's stream, COAX_CLOSE_TIMEOUT starts as
 * COAX_NEVER and COAX_SEND_LIMIT as 1 GiB. A named pipe that is opened for reading waits for its
 * first bytes or for a writer to leave.
 * Returns: 0, or an error, with *out set to NULL: -EISDIR for a folder, -ENXIO for a named pipe
 *          that is opened for writing and has no reader. */
co_async int coax_file_open_stream(coax_stream **out, const char *path, int flags, int mode);

#endif
