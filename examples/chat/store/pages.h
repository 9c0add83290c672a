/* Reading messages of several sources as one sequence, a page at a time. A page is chosen from the
 * sources' numbers and sizes before any text is read, so its memory is bounded. Each source keeps
 * its cursor from page to page, so a message is listed once, however many sources there are. */
#ifndef CHAT_STORE_PAGES_H
#define CHAT_STORE_PAGES_H

#include "store/cursors.h"

enum { PAGE_COUNT_MAX = 200 };

struct pages;

/* Pages of up to `limit` entries, from one end of the sources.
 * Ownership: the sources are copied, but their names are borrowed until pages_free. */
struct pages *pages_new(coax_sql *db, const struct source *sources, size_t source_count,
                        enum direction direction, size_t limit);
void pages_free(struct pages *pages);

/* Reads the next page, which has fewer entries if they are large. It is in the order of seq.
 * Returns: 1 if something is left; 0; or the database's error, after which only pages_free may
 *          follow. */
co_async int pages_read(struct pages *pages, coax_sql_result *page);

#endif
