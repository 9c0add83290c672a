#include "store/nodes.h"

#include "common/system.h"
#include "store/statements.h"

#include <stdlib.h>

co_async int store_renew_node(coax_sql *db, int64_t node, int64_t expires) {
    coax_sql_result result;
    co_try co_await coax_sql_query(db, &result, "UPDATE chat_nodes SET expires = $2 WHERE id = $1",
                                   node, expires);
    return result.affected > 0;
}

co_async int store_add_node(coax_sql *db, int64_t node, int64_t expires) {
    co_try co_await coax_sql_query(db, NULL, "DELETE FROM chat_presence WHERE node = $1", node);
    return co_await coax_sql_query(db, NULL, "INSERT INTO chat_nodes VALUES ($1, $2)", node,
                                   expires);
}

co_async int store_remove_nodes(coax_sql *db, int64_t expired_before) {
    co_try co_await coax_sql_query(db, NULL, "DELETE FROM chat_nodes WHERE expires < $1",
                                   expired_before);
    return co_await coax_sql_query(
        db, NULL, "DELETE FROM chat_presence WHERE node NOT IN (SELECT id FROM chat_nodes)");
}

co_async int store_set_presence(coax_sql *db, int64_t node, bool is_online, const char **names,
                                size_t count) {
    if (!count) return 0;
    coax_sql_value *values = allocate(2 * count * sizeof *values);
    co_defer free(values);
    if (!is_online) {
        values[0] = coax_sql_value_of(node);
        for (size_t i = 0; i < count; i++) values[1 + i] = coax_sql_value_of(names[i]);
        const char *head = "DELETE FROM chat_presence WHERE node = $1 AND name IN";
        return co_await query_list(
            db, NULL, (struct list){head, "", values, .leading = 1, .rows = 1, .columns = count});
    }
    for (size_t i = 0; i < count; i++) {
        values[2 * i] = coax_sql_value_of(names[i]);
        values[2 * i + 1] = coax_sql_value_of(node);
    }
    const char *tail = by_dialect(db, "ON CONFLICT DO NOTHING", "ON CONFLICT DO NOTHING",
                                  "ON DUPLICATE KEY UPDATE node = node");
    return co_await query_list(db, NULL,
                               (struct list){"INSERT INTO chat_presence VALUES", tail, values,
                                             .rows = count, .columns = 2});
}

co_async int store_is_online_elsewhere(coax_sql *db, const char *name, int64_t first,
                                       int64_t last) {
    coax_sql_result found;
    co_try co_await coax_sql_query(
        db, &found,
        "SELECT 1 FROM chat_presence p JOIN chat_nodes n ON n.id = p.node"
        " WHERE p.name = $1 AND n.expires > $2 AND n.id NOT BETWEEN $3 AND $4 LIMIT 1",
        name, wall_clock(), first, last);
    return had_rows(&found);
}
