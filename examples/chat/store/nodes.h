/* Who is online where. A node is one loop of one server. What it has said counts only while its
 * lease lasts, so nobody needs to clear up after one that was killed. Each call returns 0, or 1 or
 * 0 if it looks for something, or the database's error. */
#ifndef CHAT_STORE_NODES_H
#define CHAT_STORE_NODES_H

#include <coax/sql.h>
#include <stdbool.h>

enum { PRESENCE_BATCH_MAX = 256 };

/* Looks for the node, and moves the end of its lease. */
co_async int store_renew_node(coax_sql *db, int64_t node, int64_t expires);
co_async int store_add_node(coax_sql *db, int64_t node, int64_t expires);
co_async int store_remove_nodes(coax_sql *db, int64_t expired_before);

co_async int store_set_presence(coax_sql *db, int64_t node, bool is_online, const char **names,
                                size_t count);

/* Looks for the user on any node outside the range from `first` to `last`. */
co_async int store_is_online_elsewhere(coax_sql *db, const char *name, int64_t first, int64_t last);

#endif
