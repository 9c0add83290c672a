/* Reading messages of several sources as one sequence, a page at a time. A page is chosen from the
 * sources' numbers and sizes before any text is read, so its memory is bounded. */
#ifndef CHAT_STORE_PAGES_H
#define CHAT_STORE_PAGES_H

#include "store/log.h"

enum { PAGE_COUNT_MAX = 200 };

/* The messages to a user or a room, between two numbers that are themselves left out. */
struct source {
    enum entry_kind kind;
    const char *target;
    const char *sender; /* NULL for anybody */
    int64_t after, before;
};

enum direction { OLDEST_FIRST, NEWEST_FIRST };

/* Reads up to `limit` entries from one end, fewer if they are large, into a page in the order of
 * seq. The sources are narrowed to what is left.
 * Returns: 1 if something is left; 0; or the database's error. */
co_async int store_read_page(coax_sql *db, coax_sql_result *page, struct source *sources,
                             size_t source_count, enum direction direction, size_t limit);

#endif
