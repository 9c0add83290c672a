/* What a stream does in place of system calls when it has a coax_transport. */
#ifndef COAX_IO_TRANSPORT_H
#define COAX_IO_TRANSPORT_H

#include "io/stream/stream.h"

/* Reads into the buffer, or with NULL adds to the stream's input. Returns the number of bytes; 0 if
 * it is worth looking again, as when the input has ended; or the cancellation. */
co_async ptrdiff_t coax__read_transport(coax_stream *s, void *buffer, size_t capacity);

void coax__interrupt_transport_read(coax_stream *s);

/* Writes the first buffer of the output, and calls coax__on_sent, perhaps before it returns. */
void coax__start_transport_write(coax_stream *s);

/* For the next two, the caller has the writers' turn, and the output is empty. */

/* Writes the bytes without a copy, and so waits whatever happens. Returns the output's status. */
co_async int coax__lend_to_transport(coax_stream *s, coax_view bytes);

co_async int coax__flush_transport(coax_stream *s, bool ends_write_side);

/* Drains the output and closes the transport, within the stream's time for that. */
co_async void coax__close_transport(coax_stream *s);

void coax__hurry_transport_close(coax_stream *s);

#endif
