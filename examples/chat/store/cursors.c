#include "store/cursors.h"

#include "common/system.h"
#include "store/statements.h"

#include <stdlib.h>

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

static co_async int query(coax_sql *db, coax_sql_result *out, const struct source *source,
                          enum direction direction, size_t limit) {
    bool is_forward = direction == OLDEST_FIRST;
    if (!source->sender)
        return co_await coax_sql_query(
            db, out, is_forward ? BY_TARGET(db, "") : BY_TARGET(db, " DESC"), source->target,
            (int)source->kind, source->after, source->before, limit);
    return co_await coax_sql_query(db, out, is_forward ? BY_SENDER(db, "") : BY_SENDER(db, " DESC"),
                                   source->target, (int)source->kind, source->after, source->before,
                                   limit, source->sender);
}

co_async int cursor_list(coax_sql *db, struct cursor *cursor, enum direction direction,
                         size_t limit) {
    free(cursor->listed);
    *cursor = (struct cursor){.unlisted = cursor->unlisted};
    struct source *unlisted = &cursor->unlisted;
    if (unlisted->before - unlisted->after <= 1) return 0;
    coax_sql_result found;
    co_try co_await query(db, &found, unlisted, direction, limit);
    co_defer coax_sql_result_free(&found);
    if (!found.count) return 0;

    cursor->count = found.count;
    cursor->listed = allocate(found.count * sizeof *cursor->listed);
    for (size_t i = 0; i < found.count; i++)
        cursor->listed[i] =
            (struct listing){coax_sql_int(found.rows[i], 0), coax_sql_int(found.rows[i], 1)};

    int64_t last = cursor->listed[found.count - 1].seq;
    if (found.count < limit) unlisted->before = unlisted->after;
    else if (direction == OLDEST_FIRST) unlisted->after = last;
    else unlisted->before = last;
    return 0;
}
