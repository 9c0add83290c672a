#include "server/feed.h"

#include "common/system.h"
#include "common/text.h"
#include "server/delivery.h"
#include "server/roster.h"
#include "server/sessions.h"
#include "store/rooms.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_COUNT = 256, RUN_COUNT_MAX = 64, RUN_SIZE_MAX = 32 * 1024 };

/* Queues empty at the end of the loop's turn. So after a slice of bytes the feed lets the turn end,
 * and a large room takes no more memory than a small one. It cannot do that among the connections
 * of one user: past the limit, they fall behind. */
enum { SLICE_SIZE = 256 * 1024, SLICE_SIZE_MAX = 4 * 1024 * 1024 };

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

/* Messages in a row for one user or room. A connection gets them together, in one packet. */
struct run {
    size_t count;
    struct entry entries[RUN_COUNT_MAX];
    struct line events[RUN_COUNT_MAX]; /* each made once, if anybody here wants it */
    size_t queued;                     /* bytes, in this slice */
};

static void deliver_run(struct worker *worker, struct run *run, const char *name, int64_t since) {
    co_for (struct connection *connection, connections_of(worker, name)) {
        if (!has_rights(connection)) continue;
        for (size_t i = 0; i < run->count; i++) {
            struct line *event = &run->events[i];
            if (run->entries[i].seq <= since) continue;
            if (!event->data) *event = line_of(message_event(&run->entries[i]));
            deliver(connection, run->entries[i].seq, run->queued < SLICE_SIZE_MAX ? event : NULL);
            run->queued += event->size;
        }
    }
}

static co_async void end_slice_if_full(struct run *run) {
    if (run->queued < SLICE_SIZE) return;
    run->queued = 0;
    (void)co_await coax_reschedule();
}

static void log_out(struct worker *worker, const struct entry *entry) {
    worker->feed.logouts++;
    co_for (struct connection *connection, connections_of(worker, entry->target))
        if (entry->body.size == sizeof connection->token &&
            memcmp(entry->body.data, &connection->token, entry->body.size) == 0)
            session_revoke(connection, "the token was logged out");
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

static void gather_run(struct run *run, const coax_sql_result *entries, size_t first) {
    struct entry head = entry_at(entries, first);
    size_t size = 0;
    for (run->count = 0; run->count < RUN_COUNT_MAX && first + run->count < entries->count;) {
        struct entry entry = entry_at(entries, first + run->count);
        if (entry.kind != head.kind || strcmp(entry.target, head.target) != 0) return;
        run->events[run->count] = (struct line){0};
        run->entries[run->count++] = entry;
        if ((size += entry.body.size) >= RUN_SIZE_MAX) return;
    }
}

static co_async void hand_out_run(struct worker *worker, struct page *page, struct run *run) {
    co_defer for (size_t i = 0; i < run->count; i++) free(run->events[i].data);
    /* First, so that whoever logs in between two slices finds the run in its backlog. */
    pass(worker, run->entries[run->count - 1]);
    const struct entry *head = &run->entries[0];
    if (head->kind == ENTRY_LOGOUT) {
        for (size_t i = 0; i < run->count; i++) log_out(worker, &run->entries[i]);
    } else if (head->kind == ENTRY_DIRECT) {
        deliver_run(worker, run, head->target, 0);
        co_await end_slice_if_full(run);
    } else {
        const coax_sql_result *members = &find_room(page, head->target)->members;
        for (size_t i = 0; i < members->count; i++) {
            coax_sql_row member = members->rows[i];
            deliver_run(worker, run, coax_sql_text(member, 0), coax_sql_int(member, 1));
            co_await end_slice_if_full(run);
        }
    }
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

    struct run run;
    run.queued = 0;
    for (size_t i = first; i < page->entries.count; i += run.count) {
        gather_run(&run, &page->entries, i);
        co_await hand_out_run(worker, page, &run);
    }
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
