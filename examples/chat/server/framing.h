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

/* Skips the white space and byte-order marks that have come.
 * Returns: 1 if something else has come behind them; 0 if not; or the stream's error. */
co_async int skip_blanks(coax_stream *peer);

/* Reads what skip_blanks has found, raising the hold to its size. An evicted connection still gets
 * a frame, to be answered. Returns 0 or the stream's error. */
co_async int read_frame(struct hold *hold, struct frame *out);

/* For after a fault: skips to the next line or opening brace. Returns as read_frame. */
co_async int skip_debris(coax_stream *peer);

#endif
