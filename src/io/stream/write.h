/* What the different writes share. Each async function's caller is a user of the stream. */
#ifndef COAX_IO_WRITE_H
#define COAX_IO_WRITE_H

#include "io/stream/stream.h"

static inline size_t coax__size_of_parts(const coax_view *parts, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i].size;
    return size;
}

static inline void coax__put_frame_header(char *to, size_t size) {
    unsigned char header[] = {size >> 24 & 0xff, size >> 16 & 0xff, size >> 8 & 0xff, size & 0xff};
    __builtin_memcpy(to, header, sizeof header);
}

/* Where the bytes of a long write come from. `send`, `copy` and `lend` each take some of them and
 * reduce `left`. The first two return 0 or an error. `lend` may take none. */
struct coax__source {
    int (*send)(struct coax__source *self, const struct coax__handle *stream);
    int (*copy)(struct coax__source *self, struct coax__buffer **to, size_t size_max);
    coax_view (*lend)(struct coax__source *self, size_t size_min, size_t size_max); /* or NULL */
    co_async int (*prepare)(struct coax__source *self); /* NULL, or waits until neither would */
    uint64_t left;
};

co_async int coax__write_from(coax_stream *s, struct coax__source *source);

/* header_size is that of a frame's header, or 0. */
co_async int coax__write_long(coax_stream *s, const coax_view *parts, size_t count,
                              size_t header_size);

#endif
