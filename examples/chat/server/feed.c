#include "server/feed.h"

#include "common/system.h"
#include "common/text.h"
#include "server/delivery.h"
#include "server/sessions.h"
#include "store/rooms.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_COUNT = 256 };

static void pass(struct worker *worker, struct entry entry) {
    worker->feed.seq = entry.seq;
    worker->feed.stored_at = entry.stored_at;
}

co_async int feed_start(struct worker *worker) {
    coax_sql_result last;
    co_try co_await store_read_last(worker->db, &last);
    co_defer coax_sql_result_free(&last);
    pass(worker, last.count ? entry_at(&last, 0) : (struct entry){0});
    return 0;
}

static void deliver_to(struct worker *worker, const char *name, const struct entry *entry,
                       struct line *event) {
    co_for (struct connection *connection, connections_of(worker, name)) {
        if (!event->data) *event = line_of(message_event(entry));
        deliver(connection, entry->seq, *event);
    }
}

static void log_out(struct worker *worker, const struct entry *entry) {
    worker->feed.logouts++;
    co_for (struct connection *connection, connections_of(worker, entry->target))
        if (entry->body.size == sizeof connection->login.token &&
            memcmp(entry->body.data, &connection->login.token, entry->body.size) == 0)
            session_revoke(connection, "the token was logged out");
}

static void hand_out(struct worker *worker, struct entry entry, const coax_sql_result *members) {
    struct line event = {0}; /* made once, if anybody here wants it */
    co_defer free(event.data);
    if (entry.kind == ENTRY_LOGOUT) log_out(worker, &entry);
    if (entry.kind == ENTRY_DIRECT) deliver_to(worker, entry.target, &entry, &event);
    for (size_t i = 0; members && i < members->count; i++)
        if (coax_sql_int(members->rows[i], 1) < entry.seq)
            deliver_to(worker, coax_sql_text(members->rows[i], 0), &entry, &event);
    pass(worker, entry);
}

/* A page, with the members of its rooms. They are read once for all of a room's posts in it. */
struct page {
    coax_sql *db;
    coax_sql_result entries;
    size_t room_count;
    struct room {
        const char *name;
        coax_sql_result members;
    } * rooms;
};

static struct room *find_room(struct page *page, const char *name) {
    for (struct room *room = page->rooms; room < page->rooms + page->room_count; room++)
        if (strcmp(room->name, name) == 0) return room;
    page->rooms[page->room_count] = (struct room){.name = name};
    return &page->rooms[page->room_count++];
}

static co_async int read_members(size_t index, void *data) {
    struct page *page = data;
    struct room *room = &page->rooms[index];
    return co_await store_members_of(page->db, &room->members, room->name);
}

static co_async int hand_out_page(struct worker *worker, struct page *page, size_t first) {
    page->rooms = allocate(page->entries.count * sizeof *page->rooms);
    co_defer free(page->rooms);
    co_defer for (size_t i = 0; i < page->room_count; i++)
        coax_sql_result_free(&page->rooms[i].members);
    for (size_t i = first; i < page->entries.count; i++) {
        struct entry entry = entry_at(&page->entries, i);
        if (entry.kind == ENTRY_POST) find_room(page, entry.target);
    }
    co_try co_await coax_run_jobs(page->room_count, PAGE_COUNT, read_members, page);

    for (size_t i = first; i < page->entries.count; i++) {
        struct entry entry = entry_at(&page->entries, i);
        bool is_post = entry.kind == ENTRY_POST;
        hand_out(worker, entry, is_post ? &find_room(page, entry.target)->members : NULL);
    }
    return 0;
}

/* A database can forget what it has shown: after a restore, a fail-over, or a crash of MySQL
 * between showing a commit and saving it. It then gives those numbers out again, so no
 * connection's position can be trusted. */
static co_async int start_again(struct worker *worker) {
    report("the log has lost entry %lld: clients must reconnect", (long long)worker->feed.seq);
    co_try co_await feed_start(worker);
    struct connection *connection;
    LIST_FOREACH(connection, &worker->connections, in_worker) {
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
        struct page page = {.db = worker->db};
        co_try co_await store_read_log(worker->journal.writer, &page.entries, worker->feed.seq,
                                       PAGE_COUNT);
        co_defer coax_sql_result_free(&page.entries);
        bool has_seen_any = worker->feed.seq > 0;
        if (has_seen_any && !begins_with_last_seen(worker, &page.entries))
            return co_await start_again(worker);
        co_try co_await hand_out_page(worker, &page, has_seen_any ? 1 : 0);
        if (page.entries.count < PAGE_COUNT) return 0;
    }
}
