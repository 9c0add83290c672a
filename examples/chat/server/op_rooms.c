/* Joining and leaving rooms. */
#include "server/operations.h"
#include "store/log.h"
#include "store/rooms.h"

co_async int op_join(struct request *request) {
    coax_sql *db = request->connection->worker->db;
    const char *name = request->connection->name, *room;
    co_try get_name(request, "room", NAME_SIZE_MAX, &room);
    if (co_try co_await store_is_member(db, room, name)) return 0;

    coax_sql_result rooms;
    co_try co_await store_rooms_of(db, &rooms, name);
    co_defer coax_sql_result_free(&rooms);
    if (rooms.count >= ROOMS_PER_USER_MAX)
        return refuse(request, "too many rooms: the limit is %d", ROOMS_PER_USER_MAX);

    int64_t since = co_try co_await store_last_seq(db);
    return co_await store_join(db, room, name, since);
}

co_async int op_leave(struct request *request) {
    const char *room;
    co_try get_name(request, "room", NAME_SIZE_MAX, &room);
    return co_await store_leave(request->connection->worker->db, room, request->connection->name);
}
