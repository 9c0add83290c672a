/* Sending, posting, acknowledging, and waiting for what is due. */
#include "server/delivery.h"
#include "server/journal.h"
#include "server/operations.h"

static co_async int append(struct request *request, enum entry_kind kind, const char *target) {
    struct entry entry = {.kind = kind};
    co_try get_name(request, target, NAME_SIZE_MAX, &entry.target);
    co_try get_text(request, "text", TEXT_SIZE_MAX, &entry.body);
    if (has_member(request, "key")) co_try get_name(request, "key", KEY_SIZE_MAX, &entry.key);
    return accept_verdict(request, co_await journal_append(request->connection, entry));
}

co_async int op_send(struct request *request) {
    return co_await append(request, ENTRY_DIRECT, "to");
}

co_async int op_post(struct request *request) {
    return co_await append(request, ENTRY_POST, "room");
}

/* An ack covers all before it, so one that ran ahead would lose messages. */
co_async int op_ack(struct request *request) {
    struct connection *connection = request->connection;
    int64_t seq;
    co_try get_integer(request, "seq", 1, INT64_MAX, &seq);
    if (seq > connection->delivered) {
        /* The client may have it from its last connection, and be quicker than this one. */
        co_try accept_verdict(request, co_await journal_sync(connection));
        while (seq > connection->delivered && connection->is_catching_up)
            co_try co_await await_change(connection);
        if (seq > connection->delivered) return refuse(request, "that seq has not been delivered");
    }
    return accept_verdict(request, co_await journal_ack(connection, seq));
}

/* perform has already followed the log to its end. */
co_async int op_sync(struct request *request) {
    return co_await await_caught_up(request->connection);
}
