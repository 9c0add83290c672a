/* Paging back through a room, a conversation, or all that was sent to the user. */
#include "server/delivery.h"
#include "server/journal.h"
#include "server/operations.h"
#include "store/pages.h"
#include "store/rooms.h"

#include <string.h>

enum { DEFAULT_LIMIT = 50 };

/* Returns how many there are. */
static co_async int choose_sources(struct request *request, struct source out[2], int64_t before) {
    const char *name = request->connection->name, *room, *other = NULL;
    if (has_member(request, "room")) {
        if (has_member(request, "with"))
            return refuse(request, "give \"room\" or \"with\", not both");
        co_try get_name(request, "room", NAME_SIZE_MAX, &room);
        if (!co_try co_await store_is_member(request->connection->worker->db, room, name))
            return accept_verdict(request, NOT_A_MEMBER);
        out[0] = (struct source){ENTRY_POST, room, .before = before};
        return 1;
    }
    if (has_member(request, "with")) co_try get_name(request, "with", NAME_SIZE_MAX, &other);
    out[0] = (struct source){ENTRY_DIRECT, name, .sender = other, .before = before};
    out[1] = (struct source){ENTRY_DIRECT, other, .sender = name, .before = before};
    return other && strcmp(other, name) != 0 ? 2 : 1;
}

static json_t *describe(struct entry entry) {
    json_t *message = message_event(&entry);
    json_object_del(message, "event");
    if (entry.kind == ENTRY_DIRECT) json_object_set_new(message, "to", json_string(entry.target));
    json_object_set_new(message, "time", json_integer(entry.stored_at));
    return message;
}

co_async int op_history(struct request *request) {
    int64_t before = INT64_MAX, limit = DEFAULT_LIMIT;
    if (has_member(request, "before")) co_try get_integer(request, "before", 1, INT64_MAX, &before);
    if (has_member(request, "limit")) co_try get_integer(request, "limit", 1, INT64_MAX, &limit);
    if (limit > PAGE_COUNT_MAX) limit = PAGE_COUNT_MAX;
    struct source sources[2];
    size_t count = co_try co_await choose_sources(request, sources, before);

    struct pages *pages =
        pages_new(request->connection->worker->db, sources, count, NEWEST_FIRST, limit);
    co_defer pages_free(pages);
    coax_sql_result page;
    bool is_more = co_try co_await pages_read(pages, &page);
    co_defer coax_sql_result_free(&page);
    json_t *messages = json_array();
    for (size_t i = 0; i < page.count; i++)
        json_array_append_new(messages, describe(entry_at(&page, i)));
    reply_with(request, "messages", messages);
    reply_with(request, "more", json_boolean(is_more));
    return 0;
}
