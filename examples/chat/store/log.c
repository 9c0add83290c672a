#include "store/log.h"

#include "common/system.h"
#include "common/text.h"
#include "store/schema.h"
#include "store/statements.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { ENTRY_VALUES = 7 };

/* MySQL can limit silence only for a whole session. lock_log does it for PostgreSQL. */
co_async int store_take_writer(coax_sql *pool, coax_sql **out) {
    *out = pool;
    if (coax_sql_dialect_of(pool) != COAX_SQL_MYSQL) return 0;
    co_try co_await coax_sql_acquire(pool, out, NULL);
    int error = co_await coax_sql_query(*out, NULL, "SET SESSION wait_timeout = 5");
    if (error) co_await store_give_writer_back(pool, out);
    return error;
}

co_async void store_give_writer_back(coax_sql *pool, coax_sql **writer) {
    if (*writer != pool) co_await coax_sql_close(*writer);
    *writer = NULL;
}

/* The lock is on the one row of chat_schema. */
static co_async int lock_log(coax_sql *transaction) {
    const char *sql =
        by_dialect(transaction, "SELECT version FROM chat_schema",
                   "SELECT version, set_config('idle_in_transaction_session_timeout', '5s', true)"
                   " FROM chat_schema FOR UPDATE",
                   "SELECT version FROM chat_schema FOR UPDATE");
    coax_sql_result schema;
    co_try co_await coax_sql_query(transaction, &schema, sql);
    co_defer coax_sql_result_free(&schema);
    if (schema.count == 1 && coax_sql_int(schema.rows[0], 0) == SCHEMA_VERSION) return 0;
    report("the database's schema is no longer version %d: upgrade this server", SCHEMA_VERSION);
    return -ENOTSUP;
}

/* Returns how many had a new key. */
static co_async int insert(coax_sql *transaction, struct entry **entries, size_t count) {
    coax_sql_value *values = allocate(count * ENTRY_VALUES * sizeof *values), *next = values;
    co_defer free(values);
    for (size_t i = 0; i < count; i++) {
        const struct entry *entry = entries[i];
        *next++ = coax_sql_value_of(entry->seq);
        *next++ = coax_sql_value_of(entry->stored_at);
        *next++ = coax_sql_value_of((int)entry->kind);
        *next++ = coax_sql_value_of(entry->sender);
        *next++ = coax_sql_value_of(entry->target);
        *next++ = coax_sql_bytes(entry->body.data, entry->body.size);
        *next++ = coax_sql_value_of(entry->key);
    }
    bool is_mysql = coax_sql_dialect_of(transaction) == COAX_SQL_MYSQL;
    struct list list = {.head = is_mysql ? "INSERT IGNORE INTO chat_log VALUES"
                                         : "INSERT INTO chat_log VALUES",
                        .tail = is_mysql ? "" : "ON CONFLICT (sender, send_key) DO NOTHING",
                        .values = values,
                        .rows = count,
                        .columns = ENTRY_VALUES};
    coax_sql_result result;
    co_try co_await query_list(transaction, &result, list);
    return (int)result.affected;
}

static co_async int mark_repeats(coax_sql *transaction, struct entry **entries, size_t count) {
    coax_sql_result added;
    co_try co_await coax_sql_query(transaction, &added,
                                   "SELECT seq FROM chat_log WHERE seq >= $1 ORDER BY seq",
                                   entries[0]->seq);
    co_defer coax_sql_result_free(&added);
    for (size_t i = 0, row = 0; i < count; i++) {
        if (row < added.count && coax_sql_int(added.rows[row], 0) == entries[i]->seq) row++;
        else entries[i]->seq = 0;
    }
    return 0;
}

co_async int store_append(coax_sql *transaction, struct entry **entries, size_t count) {
    if (!count) return 0;
    co_try co_await lock_log(transaction);
    int64_t seq = co_try co_await store_last_seq(transaction), now = wall_clock();
    for (size_t i = 0; i < count; i++) {
        entries[i]->seq = ++seq;
        entries[i]->stored_at = now;
    }
    size_t added = co_try co_await insert(transaction, entries, count);
    return added == count ? 0 : co_await mark_repeats(transaction, entries, count);
}

static int by_name_then_latest(const void *left, const void *right) {
    const struct ack *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->seq < b->seq) - (a->seq > b->seq);
}

co_async int store_acks(coax_sql *transaction, struct ack *acks, size_t count) {
    if (!count) return 0;
    /* A statement may change a row only once, and servers that keep one order never deadlock. */
    qsort(acks, count, sizeof *acks, by_name_then_latest);
    coax_sql_value *values = allocate(2 * count * sizeof *values);
    co_defer free(values);
    struct list list = {.head = "INSERT INTO chat_acks VALUES", .values = values, .columns = 2};
    for (size_t i = 0; i < count; i++) {
        if (i && strcmp(acks[i].name, acks[i - 1].name) == 0) continue;
        values[2 * list.rows] = coax_sql_value_of(acks[i].name);
        values[2 * list.rows++ + 1] = coax_sql_value_of(acks[i].seq);
    }
    list.tail =
        by_dialect(transaction, "ON CONFLICT (name) DO UPDATE SET seq = MAX(seq, excluded.seq)",
                   "ON CONFLICT (name) DO UPDATE SET seq = GREATEST(chat_acks.seq, excluded.seq)",
                   "ON DUPLICATE KEY UPDATE seq = GREATEST(seq, VALUES(seq))");
    return co_await query_list(transaction, NULL, list);
}

struct entry entry_at(const coax_sql_result *page, size_t index) {
    coax_sql_row row = page->rows[index];
    struct entry entry = {.seq = coax_sql_int(row, 0),
                          .stored_at = coax_sql_int(row, 1),
                          .kind = (enum entry_kind)coax_sql_int(row, 2),
                          .sender = coax_sql_text(row, 3),
                          .target = coax_sql_text(row, 4)};
    entry.body.data = coax_sql_blob(row, 5, &entry.body.size);
    return entry;
}

co_async int store_read_log(coax_sql *db, coax_sql_result *page, int64_t seq, int limit) {
    return co_await coax_sql_query(
        db, page, "SELECT " ENTRY_COLUMNS " FROM chat_log WHERE seq >= $1 ORDER BY seq LIMIT $2",
        seq, limit);
}

co_async int store_read_last(coax_sql *db, coax_sql_result *page) {
    return co_await coax_sql_query(
        db, page, "SELECT " ENTRY_COLUMNS " FROM chat_log ORDER BY seq DESC LIMIT 1");
}

co_async int64_t store_last_seq(coax_sql *db) {
    coax_sql_result last;
    co_try co_await coax_sql_query(db, &last, "SELECT MAX(seq) FROM chat_log");
    co_defer coax_sql_result_free(&last);
    return coax_sql_int(last.rows[0], 0);
}

co_async int store_read_keyed(coax_sql *db, coax_sql_result *page, const char *sender,
                              const char *key) {
    return co_await coax_sql_query(
        db, page, "SELECT " ENTRY_COLUMNS " FROM chat_log WHERE sender = $1 AND send_key = $2",
        sender, key);
}
