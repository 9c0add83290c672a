#include "store/pages.h"

#include "common/system.h"
#include "store/statements.h"

#include <stdlib.h>

enum {
    PAGE_SIZE_MAX = 64 * 1024,
    LISTINGS_MAX = 8192, /* in all cursors together */
    QUERIES_AT_ONCE = 4,
};

struct pages {
    coax_sql *db;
    enum direction direction;
    size_t limit;
    bool has_begun;
    size_t cursor_count;
    struct cursor cursors[]; /* once it has begun, only those that have something left */
};

struct pages *pages_new(coax_sql *db, const struct source *sources, size_t source_count,
                        enum direction direction, size_t limit) {
    struct pages *pages = allocate(sizeof *pages + source_count * sizeof *pages->cursors);
    *pages = (struct pages){db, direction, limit, .cursor_count = source_count};
    for (size_t i = 0; i < source_count; i++)
        pages->cursors[i] = (struct cursor){.unlisted = sources[i]};
    return pages;
}

void pages_free(struct pages *pages) {
    for (size_t i = 0; i < pages->cursor_count; i++) free(pages->cursors[i].listed);
    free(pages);
}

static co_async int list_more(size_t index, void *data) {
    struct pages *pages = data;
    size_t share = 1 + LISTINGS_MAX / pages->cursor_count;
    size_t wanted = pages->limit + 1; /* the last one tells whether something is left */
    return co_await cursor_list(pages->db, &pages->cursors[index], pages->direction,
                                share < wanted ? share : wanted);
}

static void drop_if_used_up(struct pages *pages, size_t index) {
    if (!pages->cursors[index].listed)
        pages->cursors[index] = pages->cursors[--pages->cursor_count];
}

static co_async int begin(struct pages *pages) {
    co_try co_await coax_run_jobs(pages->cursor_count, QUERIES_AT_ONCE, list_more, pages);
    for (size_t i = pages->cursor_count; i--;) drop_if_used_up(pages, i);
    pages->has_begun = true;
    return 0;
}

static size_t index_of_foremost(const struct pages *pages) {
    size_t foremost = 0;
    int64_t best_rank = INT64_MAX;
    for (size_t i = 0; i < pages->cursor_count; i++) {
        int64_t seq = pages->cursors[i].listed[pages->cursors[i].next].seq;
        int64_t rank = pages->direction == OLDEST_FIRST ? seq : -seq;
        if (rank >= best_rank) continue;
        best_rank = rank;
        foremost = i;
    }
    return foremost;
}

static co_async int take_foremost(struct pages *pages, struct listing *out) {
    size_t index = index_of_foremost(pages);
    struct cursor *cursor = &pages->cursors[index];
    *out = cursor->listed[cursor->next++];
    if (cursor->next == cursor->count) co_try co_await list_more(index, pages);
    drop_if_used_up(pages, index);
    return 0;
}

co_async int pages_read(struct pages *pages, coax_sql_result *page) {
    if (!pages->has_begun) co_try co_await begin(pages);
    coax_sql_value *numbers = allocate(pages->limit * sizeof *numbers);
    co_defer free(numbers);
    size_t count = 0, size = 0;
    while (pages->cursor_count && count < pages->limit && size < PAGE_SIZE_MAX) {
        struct listing listing;
        co_try co_await take_foremost(pages, &listing);
        numbers[count++] = coax_sql_value_of(listing.seq);
        size += listing.size;
    }

    *page = (coax_sql_result){0};
    struct list list = {.head = "SELECT " ENTRY_COLUMNS " FROM chat_log WHERE seq IN",
                        .tail = "ORDER BY seq",
                        .values = numbers,
                        .rows = 1,
                        .columns = count};
    if (count) co_try co_await query_list(pages->db, page, list);
    return pages->cursor_count > 0;
}
