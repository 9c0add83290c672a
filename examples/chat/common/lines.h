/* JSON objects as lines, which is how the server writes them. */
#ifndef CHAT_LINES_H
#define CHAT_LINES_H

#include <coax.h>
#include <jansson.h>

struct line {
    char *data; /* for free */
    size_t size;
};

/* Ownership: takes the caller's reference to the object. */
struct line line_of(json_t *object);

/* coax_send of such a line. Ownership: as line_of. */
int send_line(coax_stream *stream, json_t *object);

/* Returns: 0 with a new reference; -ECONNRESET at the end of the stream; -EBADMSG; or an error. */
co_async int read_line(coax_stream *stream, json_t **out);

/* A member that is a string, or else empty. A NUL follows it. */
coax_view text_in(const json_t *object, const char *member);

/* A member that is an integer, or else 0. */
int64_t integer_in(const json_t *object, const char *member);

#endif
