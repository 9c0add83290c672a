/* Reading a stream without copying: each call points a view into the stream's own buffer.
 *
 *     coax_view line;
 *     while (co_try co_await coax_read_line(s, &line)) puts(line.data);
 *
 * These hold for every call here, with the rules in coax/stream.h:
 * Returns:   1 with a view; 0 if the stream ended with no byte left; -EPROTO if it ended within the
 *            message; -EMSGSIZE if the message is longer than COAX_READ_LIMIT; or another error.
 * Ownership: the view is valid until the stream is next read or is closed. Writes and other awaits
 *            leave it alone.
 * Cancel:    safe. After any error, the bytes that did come can still be read. */
#ifndef COAX_VIEW_H
#define COAX_VIEW_H

#include <coax/stream.h>

/* Reads whatever has arrived: at least one byte. */
co_async int coax_read_some(coax_stream *s, coax_view *out);

/* Reads exactly `size` bytes. */
co_async int coax_read_view(coax_stream *s, coax_view *out, size_t size);

/* Reads a line, and gives it without its "\n" or "\r\n" and with a NUL after it. The last line of
 * the stream need not have an ending; where that would hide a lost tail, use coax_read_until. */
co_async int coax_read_line(coax_stream *s, coax_view *out);

/* Reads through the next delimiter, and gives what comes before it.
 * Returns: also -EINVAL, for an empty delimiter. */
co_async int coax_read_until(coax_stream *s, coax_view *out, const void *delimiter,
                             size_t delimiter_size);

/* Reads a size of four bytes, big-endian, and gives that many bytes that follow. */
co_async int coax_read_frame(coax_stream *s, coax_view *out);

/* Gives all that has arrived, once that is `at_least` bytes or more, and leaves it unread. */
co_async int coax_peek(coax_stream *s, coax_view *out, size_t at_least);

/* Counts as read the first `size` bytes of what coax_peek gave. The view stays valid. */
void coax_consume(coax_stream *s, size_t size);

#endif
