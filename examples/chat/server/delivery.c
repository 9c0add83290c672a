#include "server/delivery.h"

#include "common/system.h"
#include "server/output.h"
#include "server/sessions.h"
#include "store/pages.h"
#include "store/rooms.h"

#include <stdlib.h>

#define RETRY_PAUSE (250 * COAX_MILLISECOND)

json_t *message_event(const struct entry *entry) {
    return json_pack("{s:s, s:I, s:s, s:s*, s:s%}", "event", "message", "seq",
                     (json_int_t)entry->seq, "from", entry->sender, "room",
                     entry->kind == ENTRY_POST ? entry->target : NULL, "text", entry->body.data,
                     entry->body.size);
}

void deliver(struct connection *connection, int64_t seq, const struct line *event) {
    if (seq <= connection->delivered) return;
    if (connection->is_behind) {
        connection->has_missed = true;
    } else if (event && try_queue(connection, *event)) {
        connection->delivered = seq;
    } else {
        connection->is_behind = true;
        start_catching_up(connection);
    }
}

static co_async int write_page(struct connection *connection, const coax_sql_result *page) {
    for (size_t i = 0; i < page->count && has_rights(connection); i++) {
        struct entry entry = entry_at(page, i);
        co_try co_await write_line(connection, message_event(&entry));
        connection->delivered = entry.seq;
    }
    announce_change(connection);
    return 0;
}

/* Writes all of the user's messages that the feed has passed. */
static co_async int write_backlog(struct connection *connection) {
    coax_sql *db = connection->worker->db;
    int64_t after = connection->delivered, before = connection->worker->feed.seq + 1;
    if (before - after <= 1) return 0;
    coax_sql_result rooms;
    co_try co_await store_rooms_of(db, &rooms, connection->name);
    co_defer coax_sql_result_free(&rooms);

    size_t count = rooms.count + 1;
    struct source *sources = allocate(count * sizeof *sources);
    co_defer free(sources);
    sources[0] = (struct source){ENTRY_DIRECT, connection->name, NULL, after, before};
    for (size_t i = 0; i < rooms.count; i++) {
        int64_t since = coax_sql_int(rooms.rows[i], 1);
        sources[i + 1] = (struct source){ENTRY_POST, coax_sql_text(rooms.rows[i], 0), NULL,
                                         since > after ? since : after, before};
    }

    struct pages *pages = pages_new(db, sources, count, OLDEST_FIRST, PAGE_COUNT_MAX);
    co_defer pages_free(pages);
    for (bool is_more = true; is_more && connection->is_logged_in;) {
        coax_sql_result page;
        is_more = co_try co_await pages_read(pages, &page);
        co_defer coax_sql_result_free(&page);
        co_try co_await write_page(connection, &page);
    }
    return 0;
}

static co_async void catch_up(struct connection *connection) {
    while (connection->is_behind) {
        connection->has_missed = false;
        if (co_await write_backlog(connection) < 0) {
            if (co_await coax_sleep(RETRY_PAUSE) < 0) break;
        } else if (!connection->has_missed) {
            connection->is_behind = false;
        }
    }
    connection->is_catching_up = false;
    announce_change(connection);
}

void start_catching_up(struct connection *connection) {
    if (!connection->is_behind || connection->is_catching_up) return;
    connection->is_catching_up = true;
    coax_start(connection->scope, co_task(catch_up(connection)));
}

co_async int await_caught_up(struct connection *connection) {
    while (connection->is_catching_up) co_try co_await await_change(connection);
    return 0;
}
