/* Who is in which room. A room exists by being named. Each call returns 0, or 1 or 0 if it looks
 * for something, or the database's error. */
#ifndef CHAT_STORE_ROOMS_H
#define CHAT_STORE_ROOMS_H

#include <coax/sql.h>

/* The posts after `since` are for this member. Joining again changes nothing. */
co_async int store_join(coax_sql *db, const char *room, const char *name, int64_t since);
co_async int store_leave(coax_sql *db, const char *room, const char *name);
co_async int store_is_member(coax_sql *db, const char *room, const char *name);

/* The rows of both are a name, and the membership's `since`. */
co_async int store_members_of(coax_sql *db, coax_sql_result *members, const char *room);
co_async int store_rooms_of(coax_sql *db, coax_sql_result *rooms, const char *name);

#endif
