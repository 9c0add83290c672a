#include "store/pages.h"

#include "common/system.h"
#include "store/statements.h"

#include <stdlib.h>

enum { PAGE_SIZE_MAX = 64 * 1024, QUERIES_AT_ONCE = 4 };

struct candidate {
    int64_t rank; /* the seq, negated if the newest come first */
    size_t size;
};

struct choice {
    coax_sql *db;
    struct source *sources;
    enum direction direction;
    size_t wanted, count;
    struct candidate best[]; /* in order, with room for twice as many as are wanted */
};

#define LIST(hint, where, order)                                                                   \
    "SELECT seq, LENGTH(body) FROM chat_log" hint " WHERE " where                                  \
    " AND kind = $2 AND seq > $3 AND seq < $4 ORDER BY " order " LIMIT $5"

/* Planners would rather walk a wider index in the order of seq, hoping for early matches. MySQL can
 * be told not to. PostgreSQL is left no choice by a range that it must sort by. */
#define LIST_BY(db, column, value, also, end)                                                      \
    by_dialect(db, LIST("", column " = " value also, "seq" end),                                   \
               LIST("", column " BETWEEN " value " AND " value also, column end ", seq" end),      \
               LIST(" FORCE INDEX (chat_by_" column ")", column " = " value also, "seq" end))
#define BY_TARGET(db, end) LIST_BY(db, "target", "$1", "", end)
#define BY_SENDER(db, end) LIST_BY(db, "sender", "$6", " AND target = $1", end)

static co_async int list(struct choice *choice, const struct source *source, coax_sql_result *out) {
    coax_sql *db = choice->db;
    bool is_forward = choice->direction == OLDEST_FIRST;
    if (!source->sender)
        return co_await coax_sql_query(
            db, out, is_forward ? BY_TARGET(db, "") : BY_TARGET(db, " DESC"), source->target,
            (int)source->kind, source->after, source->before, choice->wanted);
    return co_await coax_sql_query(db, out, is_forward ? BY_SENDER(db, "") : BY_SENDER(db, " DESC"),
                                   source->target, (int)source->kind, source->after, source->before,
                                   choice->wanted, source->sender);
}

static int by_rank(const void *left, const void *right) {
    const struct candidate *a = left, *b = right;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

static co_async int consider(size_t index, void *data) {
    struct choice *choice = data;
    struct source *source = &choice->sources[index];
    if (source->before - source->after <= 1) return 0;
    coax_sql_result found;
    co_try co_await list(choice, source, &found);
    co_defer coax_sql_result_free(&found);
    if (!found.count) source->before = source->after;
    for (size_t i = 0; i < found.count; i++) {
        int64_t seq = coax_sql_int(found.rows[i], 0);
        choice->best[choice->count++] = (struct candidate){
            choice->direction == OLDEST_FIRST ? seq : -seq, coax_sql_int(found.rows[i], 1)};
    }
    qsort(choice->best, choice->count, sizeof *choice->best, by_rank);
    if (choice->count > choice->wanted) choice->count = choice->wanted;
    return 0;
}

static co_async int read_best(const struct choice *choice, coax_sql_result *page, size_t count) {
    coax_sql_value *numbers = allocate(count * sizeof *numbers);
    co_defer free(numbers);
    for (size_t i = 0; i < count; i++) numbers[i] = coax_sql_value_of(llabs(choice->best[i].rank));
    struct list list = {.head = "SELECT " ENTRY_COLUMNS " FROM chat_log WHERE seq IN",
                        .tail = "ORDER BY seq",
                        .values = numbers,
                        .rows = 1,
                        .columns = count};
    return co_await query_list(choice->db, page, list);
}

co_async int store_read_page(coax_sql *db, coax_sql_result *page, struct source *sources,
                             size_t source_count, enum direction direction, size_t limit) {
    size_t wanted = limit + 1; /* the last one tells whether something is left */
    struct choice *choice = allocate(sizeof *choice + 2 * wanted * sizeof *choice->best);
    co_defer free(choice);
    *choice = (struct choice){db, sources, direction, wanted, 0};
    co_try co_await coax_run_jobs(source_count, QUERIES_AT_ONCE, consider, choice);

    size_t count = 0;
    for (size_t size = 0; count < choice->count && count < limit && size < PAGE_SIZE_MAX; count++)
        size += choice->best[count].size;
    *page = (coax_sql_result){0};
    if (!count) return 0;
    co_try co_await read_best(choice, page, count);

    int64_t last = llabs(choice->best[count - 1].rank);
    for (struct source *source = sources; source < sources + source_count; source++) {
        if (direction == OLDEST_FIRST && source->after < last) source->after = last;
        if (direction == NEWEST_FIRST && source->before > last) source->before = last;
    }
    return count < choice->count;
}
