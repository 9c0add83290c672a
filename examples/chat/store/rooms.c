#include "store/rooms.h"

#include "store/statements.h"

co_async int store_join(coax_sql *db, const char *room, const char *name, int64_t since) {
    int error = co_await coax_sql_query(db, NULL, "INSERT INTO chat_members VALUES ($1, $2, $3)",
                                        room, name, since);
    return error == -COAX_ESQL_UNIQUE ? 0 : error;
}

co_async int store_leave(coax_sql *db, const char *room, const char *name) {
    return co_await coax_sql_query(
        db, NULL, "DELETE FROM chat_members WHERE room = $1 AND name = $2", room, name);
}

co_async int store_is_member(coax_sql *db, const char *room, const char *name) {
    coax_sql_result found;
    co_try co_await coax_sql_query(
        db, &found, "SELECT 1 FROM chat_members WHERE room = $1 AND name = $2", room, name);
    return had_rows(&found);
}

co_async int store_members_of(coax_sql *db, coax_sql_result *members, const char *room) {
    return co_await coax_sql_query(db, members,
                                   "SELECT name, since FROM chat_members WHERE room = $1", room);
}

co_async int store_rooms_of(coax_sql *db, coax_sql_result *rooms, const char *name) {
    return co_await coax_sql_query(db, rooms,
                                   "SELECT room, since FROM chat_members WHERE name = $1", name);
}
