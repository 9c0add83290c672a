/* Walking through one source's messages by their numbers and sizes, without reading any text. */
#ifndef CHAT_STORE_CURSORS_H
#define CHAT_STORE_CURSORS_H

#include "store/log.h"

/* The messages to a user or a room, between two numbers that are themselves left out. */
struct source {
    enum entry_kind kind;
    const char *target;
    const char *sender; /* NULL for anybody */
    int64_t after, before;
};

enum direction { OLDEST_FIRST, NEWEST_FIRST };

struct listing {
    int64_t seq;
    size_t size;
};

struct cursor {
    struct source unlisted;
    struct listing *listed; /* for free; NULL once the source is used up */
    size_t next, count;
};

/* Replaces the listings with up to `limit` that follow them.
 * Returns: 0, or the database's error. */
co_async int cursor_list(coax_sql *db, struct cursor *cursor, enum direction direction,
                         size_t limit);

#endif
