/* Cutting a stream into requests. A request ends where its own braces close, whatever the lines. */
#ifndef CHAT_FRAMING_H
#define CHAT_FRAMING_H

#include "server/holds.h"

#include <coax.h>
#include <stdbool.h>

struct frame {
    coax_view text;    /* valid until the stream is next read */
    const char *fault; /* why it is no request, or NULL; the text is then only its beginning */
    uint32_t id_start; /* of the value of "id" in the text, or 0 */
    bool is_past_limit;
    bool is_blank;    /* only a byte-order mark that came in pieces */
    bool is_followed; /* by the beginning of another, in the same buffer */
};

/* Skips white space and byte-order marks. An idle connection waits here.
 * Returns: 1 where something else begins; 0 at the end of the stream; or an error. */
co_async int await_frame(coax_stream *peer);

/* Reads what await_frame has found, raising the hold to its size. An evicted connection still gets
 * a frame, to be answered. Returns 0 or the stream's error. */
co_async int read_frame(struct hold *hold, struct frame *out);

/* For after a fault: skips to the next line or opening brace. Returns as await_frame. */
co_async int skip_debris(coax_stream *peer);

#endif
