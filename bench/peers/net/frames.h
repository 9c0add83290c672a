/* Shared by the C servers: a growing buffer and the frame codec. */
#ifndef PEERS_FRAMES_H
#define PEERS_FRAMES_H
#include "common.h"

enum { MAX_BODY = 1 << 20 };

struct buf {
    uint8_t *p;
    size_t len, cap;
};

static inline uint8_t *buf_extend(struct buf *b, size_t n) {
    if (b->cap - b->len < n) {
        b->cap = b->len + n > 2 * b->cap ? b->len + n : 2 * b->cap;
        b->p = must(realloc(b->p, b->cap));
    }
    b->len += n;
    return b->p + b->len - n;
}

static inline void buf_append(struct buf *b, const uint8_t *p, size_t n) {
    if (n) memcpy(buf_extend(b, n), p, n);
}

static inline void buf_free(struct buf *b) {
    free(b->p);
    *b = (struct buf){0};
}

/* Appends to `out` the reply to every whole frame in `partial` + `in`, and leaves the rest in
 * `partial`, which owns no memory between frames. False if a frame is too long. */
static inline bool frames_feed(struct buf *partial, const uint8_t *in, size_t n, struct buf *out) {
    if (partial->len) {
        buf_append(partial, in, n);
        in = partial->p;
        n = partial->len;
    }
    while (n >= 4) {
        uint32_t be, sum = 0;
        memcpy(&be, in, 4);
        size_t len = ntohl(be);
        if (len > MAX_BODY) return false;
        if (n - 4 < len) break;
        for (size_t i = 0; i < len; i++) sum += in[4 + i];
        uint8_t *reply = buf_extend(out, len + 8);
        be = htonl(len + 4);
        memcpy(reply, &be, 4);
        memcpy(reply + 4, in + 4, len);
        be = htonl(sum);
        memcpy(reply + 4 + len, &be, 4);
        in += 4 + len;
        n -= 4 + len;
    }
    if (!partial->len) {
        buf_append(partial, in, n);
    } else if (!n) {
        buf_free(partial);
    } else if (in != partial->p) {
        memmove(partial->p, in, n);
        partial->len = n;
    }
    return true;
}

#endif
