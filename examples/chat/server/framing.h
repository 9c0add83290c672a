/* Cutting a stream into requests. A request ends where its own braces close, whatever the lines. */
#ifndef CHAT_FRAMING_H
#define CHAT_FRAMING_H

#include <coax.h>

struct frame {
    coax_view text;    /* valid until the next frame is asked for */
    const char *fault; /* why it is no request, or NULL; the text is then only its beginning */
};

/* Ends with the stream, or with -EMSGSIZE after the frame for a request that is past a limit. After
 * any other fault it goes on at the next line or opening brace. */
co_async co_generator struct frame frames(coax_stream *peer);

#endif
