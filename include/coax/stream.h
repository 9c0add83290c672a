/* Byte streams: TCP, Unix sockets, pipes and terminals. coax/view.h reads them without copying.
 *
 * These hold for every call on a stream:
 * Threads:   the loop that made the stream. Use from another thread aborts with a message.
 * Ownership: buffers are borrowed until the call completes.
 * Sharing:   one task may read while others write. A second reader gets -EBUSY. Writers take turns,
 *            so their writes never interleave. A call that coax_close overtakes gives -EBADF, and
 *            its task must not use the stream again. */
#ifndef COAX_STREAM_H
#define COAX_STREAM_H

#include <coax/keywords.h>

typedef struct coax_stream coax_stream;

/* Bytes that belong to someone else. */
typedef struct coax_view {
    const char *data;
    size_t size;
} coax_view;

/* Makes a stream of a connected stream socket, a pipe, a terminal or a file. A write to a file
 * returns once the kernel has it; coax/file.h has the rest.
 * Returns:   0; -EPROTOTYPE for another kind of socket; or the system's error.
 * Ownership: on success the descriptor is the stream's, and non-blocking. But 0, 1 and 2 remain the
 *            program's: the stream gets its own copy, and stdio goes on working. One of those that
 *            was closed when the loop started is never reused, and gives -EBADF on use. */
int coax_adopt(coax_stream **out, int descriptor);

/* Reads what has arrived, waiting if nothing has.
 * Returns: the number of bytes; 0 at the end of the stream, or if capacity is 0; or an error.
 * Cancel:  safe. */
co_async ptrdiff_t coax_read(coax_stream *s, void *buf, size_t capacity);

/* Returns: 0 once all has come; -ENODATA if the stream ended before the first byte; -EPROTO if it
 *          ended after it; or another error.
 * Cancel:  safe. After any error, the bytes that did come can still be read. */
co_async int coax_read_exactly(coax_stream *s, void *buf, size_t size);

/* Writes all the bytes, waiting while the peer is too slow. They are in the kernel when the call
 * returns, with two exceptions, both of which get there without another call. While more input is
 * already buffered, small writes are held until the loop's turn ends. And when the kernel is full,
 * the stream keeps up to 64 KiB. An error with those surfaces at the next write, flush or close.
 * Returns: 0 once all is taken; -EPIPE if the write side has ended; or another error. There is no
 *          SIGPIPE.
 * Cancel:  safe up to 8 KiB. A larger write that is cancelled midway breaks the write side for
 *          good, since part of it has gone out. */
co_async int coax_write(coax_stream *s, const void *buf, size_t size);

/* One coax_write of several parts. */
co_async int coax_writev(coax_stream *s, const coax_view *parts, size_t count);

/* One coax_write of a frame: the size as four bytes, big-endian, then the bytes.
 * Returns: also -EMSGSIZE, if the size does not fit. */
co_async int coax_write_frame(coax_stream *s, const void *buf, size_t size);
co_async int coax_write_framev(coax_stream *s, const coax_view *parts, size_t count);

/* One coax_write of part of a file, without copying where the system can. The file's own position
 * does not move. Bytes that are not cached are read first, as by coax_file_read.
 * Returns: also -ENODATA, if the file is too short.
 * Cancel:  not safe at any size, if it comes midway. */
co_async int coax_sendfile(coax_stream *s, int file, uint64_t offset, uint64_t size);

/* Adds a copy of a whole message to the stream's send queue, which empties by itself, from the end
 * of the loop's turn. It never waits, so one slow peer cannot hold up a task that serves many.
 * When the queue would pass COAX_SEND_LIMIT, the peer is disconnected: the queue is dropped, and
 * reading and writing give -ENOBUFS from then on. See also COAX_DROP_WHEN_FULL.
 * Returns: 0; -ENOBUFS; -EMSGSIZE, without effect, for a message above the limit by itself; or the
 *          write side's error. */
int coax_send(coax_stream *s, const void *message, size_t size);

/* Returns: the number of bytes that the stream has taken and the kernel has not, which is what
 *          COAX_SEND_LIMIT bounds. */
size_t coax_unsent(const coax_stream *s);

/* Writes to `to` all that `from` gives, up to its end. It does not shut `to` down.
 * Returns: the number of bytes, or the first error of either stream.
 * Cancel:  as for coax_write. Bytes whose write had not begun stay in `from`. */
co_async int64_t coax_copy(coax_stream *to, coax_stream *from);

/* Waits until the kernel has all that was written or sent.
 * Returns: 0, or the write side's error.
 * Cancel:  safe. The bytes still go out. */
co_async int coax_flush(coax_stream *s);

/* Flushes, then ends the write side, so that the peer reads the end of the stream. Reading goes on.
 * Returns: as coax_flush.
 * Cancel:  safe. The write side stays open. */
co_async int coax_shutdown(coax_stream *s);

/* Wakes the stream's waiters, flushes for at most COAX_CLOSE_TIMEOUT, and always frees the stream.
 * NULL is allowed. TCP answers data that arrives after the close with a reset, which can destroy
 * the last bytes on their way out: if the peer may still be sending, shut down and read to the end.
 * Returns: 0 once the kernel has all data; -ETIMEDOUT; or the write side's error. After an error
 *          the connection is reset, so that the peer does not take what it has for the whole.
 * Cancel:  has no effect on it. */
co_async int coax_close(coax_stream *s);

typedef enum coax_option {
    COAX_READ_LIMIT,           /* bytes in one line, frame or other view; 1 MiB */
    COAX_SEND_LIMIT,           /* bytes in the send queue; 1 MiB */
    COAX_DROP_WHEN_FULL,       /* 1: a full send queue refuses the message and keeps the peer; 0 */
    COAX_CLOSE_TIMEOUT,        /* ns that coax_close waits for a slow peer; 5 s */
    COAX_NO_DELAY,             /* TCP_NODELAY; 1 */
    COAX_KEEP_ALIVE,           /* ns of silence before TCP probes the peer, or 0 for never; 0 */
    COAX_KERNEL_SEND_BUFFER,   /* SO_SNDBUF; the system's choice */
    COAX_KERNEL_RECEIVE_BUFFER /* SO_RCVBUF; the system's choice */
} coax_option;

/* Returns: 0; -EINVAL for a value out of range; or the system's error. */
int coax_set_option(coax_stream *s, coax_option option, int64_t value);

/* For other options and for terminal settings. Do not read, write or close it. */
int coax_descriptor(const coax_stream *s);

/* Starts this thread's I/O, as its first I/O call would.
 * Returns: its name; NULL if none, or not the one in COAX_BACKEND, can start. */
const char *coax_backend(void);

#endif
