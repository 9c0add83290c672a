#include "server/handout.h"

#include "common/system.h"
#include "server/delivery.h"
#include "server/roster.h"
#include "server/sessions.h"
#include "store/rooms.h"

#include <stdlib.h>
#include <string.h>

enum { RUN_COUNT_MAX = 64, RUN_SIZE_MAX = 32 * 1024 };

/* Queues empty at the end of the loop's turn. So the turn is let end after each slice of bytes, and
 * a large room takes no more memory than a small one. That cannot be done among the connections of
 * one user: past the limit, they fall behind. */
enum { SLICE_SIZE = 256 * 1024, SLICE_SIZE_MAX = 4 * 1024 * 1024 };

void set_position(struct worker *worker, struct entry last) {
    worker->feed.seq = last.seq;
    worker->feed.stored_at = last.stored_at;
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

/* The members of a room are read once for all its posts among the entries. */
struct rooms {
    coax_sql *db;
    size_t count;
    struct room {
        const char *name;
        coax_sql_result members;
    } list[];
};

/* Adds it if it is new. */
static struct room *find_room(struct rooms *rooms, const char *name) {
    for (struct room *room = rooms->list; room < rooms->list + rooms->count; room++)
        if (strcmp(room->name, name) == 0) return room;
    rooms->list[rooms->count] = (struct room){.name = name};
    return &rooms->list[rooms->count++];
}

static co_async int read_members(size_t index, void *data) {
    struct rooms *rooms = data;
    struct room *room = &rooms->list[index];
    return co_await store_members_of(rooms->db, &room->members, room->name);
}

static void free_rooms(struct rooms *rooms) {
    for (size_t i = 0; i < rooms->count; i++) coax_sql_result_free(&rooms->list[i].members);
    free(rooms);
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

static co_async void hand_out_run(struct worker *worker, struct rooms *rooms, struct run *run) {
    co_defer for (size_t i = 0; i < run->count; i++) free(run->events[i].data);
    /* First, so that whoever logs in between two slices finds the run in its backlog. */
    set_position(worker, run->entries[run->count - 1]);
    const struct entry *head = &run->entries[0];
    if (head->kind == ENTRY_LOGOUT) {
        for (size_t i = 0; i < run->count; i++) log_out(worker, &run->entries[i]);
    } else if (head->kind == ENTRY_DIRECT) {
        deliver_run(worker, run, head->target, 0);
        co_await end_slice_if_full(run);
    } else {
        const coax_sql_result *members = &find_room(rooms, head->target)->members;
        for (size_t i = 0; i < members->count; i++) {
            coax_sql_row member = members->rows[i];
            deliver_run(worker, run, coax_sql_text(member, 0), coax_sql_int(member, 1));
            co_await end_slice_if_full(run);
        }
    }
}

co_async int hand_out(struct worker *worker, const coax_sql_result *entries, size_t first) {
    if (first == entries->count) return 0;
    struct rooms *rooms = allocate(sizeof *rooms + entries->count * sizeof *rooms->list);
    *rooms = (struct rooms){.db = worker->db};
    co_defer free_rooms(rooms);
    for (size_t i = first; i < entries->count; i++) {
        struct entry entry = entry_at(entries, i);
        if (entry.kind == ENTRY_POST) find_room(rooms, entry.target);
    }
    co_try co_await coax_run_jobs(rooms->count, entries->count, read_members, rooms);

    struct run run = {0};
    for (size_t i = first; i < entries->count; i += run.count) {
        gather_run(&run, entries, i);
        co_await hand_out_run(worker, rooms, &run);
    }
    return 0;
}
