/* Queries that check their own outcome, for the tests of single drivers. */
#ifndef COAX_TESTS_QUERIES_H
#define COAX_TESTS_QUERIES_H

#include "io/support.h"

#include <coax/sql.h>

#define EXEC(db, ...) EXPECT("", db, __VA_ARGS__)

/* Columns are joined by | and rows by ; */
#define EXPECT(rows, db, ...) co_await expect(__LINE__, 0, rows, db, COAX__SQL(__VA_ARGS__))

#define EXPECT_FAILURE(status, sqlstate, db, ...)                                                  \
    co_await expect(__LINE__, status, sqlstate, db, COAX__SQL(__VA_ARGS__))

static inline void render(const coax_sql_result *result, FILE *to) {
    for (size_t i = 0; i < result->count; i++)
        for (size_t j = 0; j < result->rows[i].columns; j++) {
            const char *text = coax_sql_text(result->rows[i], j);
            fprintf(to, "%s%s", j ? "|" : i ? ";" : "", text ? text : "NULL");
        }
}

static inline co_async void expect(int line, int expected_status, const char *expected,
                                   coax_sql *db, const char *sql, const coax_sql_value *values,
                                   size_t count) {
    coax_sql_result result;
    int status = co_await coax_sql_query_values(db, &result, sql, values, count);
    check_equal(expected_status, status, result.error.message, sql, line);
    char text[4096] = "";
    FILE *to = fmemopen(text, sizeof text, "w");
    render(&result, to);
    fclose(to);
    coax_sql_result_free(&result);
    check_text(expected, status ? result.error.sqlstate : text, "the outcome", sql, line);
}

static inline co_async void exec(coax_sql *db, const char *sql) { EXEC(db, sql); }

static inline co_async void expect_timeout(coax_sql *db, const char *sql) {
    co_timeout (30 * MS) { CHECK_EQ(-ETIMEDOUT, co_await coax_sql_query(db, NULL, sql)); }
}

static inline co_async coax_sql *open_pool(const char *url, size_t connections) {
    coax_sql *db;
    coax_sql_error error;
    co_await coax_sql_open(&db, url, &(coax_sql_options){.connections_max = connections}, &error);
    CHECK_TEXT("", error.message);
    return db;
}

static inline co_async coax_sql *acquire(coax_sql *db) {
    coax_sql *session;
    CHECK_EQ(0, co_await coax_sql_acquire(db, &session, NULL));
    return session;
}

static inline co_async coax_sql *begin(coax_sql *db) {
    coax_sql *transaction;
    CHECK_EQ(0, co_await coax_sql_begin(db, &transaction, NULL));
    return transaction;
}

#endif
