#include "server/feed.h"

#include "common/text.h"
#include "server/handout.h"
#include "server/roster.h"
#include "server/sessions.h"

enum { PAGE_COUNT = 256 };

co_async int feed_start(struct worker *worker) {
    coax_sql_result last;
    co_try co_await store_read_last(worker->db, &last);
    co_defer coax_sql_result_free(&last);
    set_position(worker, last.count ? entry_at(&last, 0) : (struct entry){0});
    return 0;
}

/* A database can forget what it has shown: after a restore, a fail-over, or a crash of MySQL
 * between showing a commit and saving it. It then gives those numbers out again, so no
 * connection's position can be trusted. */
static co_async int start_again(struct worker *worker) {
    report("the log has lost entry %lld: clients must reconnect", (long long)worker->feed.seq);
    co_try co_await feed_start(worker);
    co_for (struct connection *connection, all_connections(worker)) {
        session_end(connection);
        coax_cancel(connection->scope);
    }
    return 0;
}

static bool begins_with_last_seen(const struct worker *worker, const coax_sql_result *entries) {
    if (!entries->count) return false;
    struct entry first = entry_at(entries, 0);
    return first.seq == worker->feed.seq && first.stored_at == worker->feed.stored_at;
}

co_async int feed_follow(struct worker *worker) {
    for (;;) {
        coax_sql_result page;
        co_try co_await store_read_log(worker->journal.writer, &page, worker->feed.seq, PAGE_COUNT);
        co_defer coax_sql_result_free(&page);
        bool has_seen_any = worker->feed.seq > 0;
        if (has_seen_any && !begins_with_last_seen(worker, &page))
            return co_await start_again(worker);
        co_try co_await hand_out(worker, &page, has_seen_any ? 1 : 0);
        if (page.count < PAGE_COUNT) return 0;
    }
}
