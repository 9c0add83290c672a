/* The suite is one program: `suite NAME URL` runs the test of that name on that database. */
#ifndef COAX_TESTS_SQL_SUPPORT_H
#define COAX_TESTS_SQL_SUPPORT_H

#include "check.h"

#include <coax/sql.h>

#include <errno.h>
#include <stdbool.h>

typedef co_async void test_function(void);
void add_test(const char *group, const char *name, test_function *run);

/* The group says what a test needs; test_sql.py lists them. */
#define TEST(group, name)                                                                          \
    static co_async void name(void);                                                               \
    __attribute__((constructor)) static void add_##name(void) { add_test(#group, #name, name); }   \
    static co_async void name(void)

extern const char *url;
extern coax_sql_dialect dialect;

/* The text for this database. */
const char *pick(const char *sqlite, const char *postgres, const char *mysql);

/* Runs until it is cancelled, and the numbers from 1 to a million. */
const char *endless_query(void);
const char *million_query(void);

/* These fail the test, with the database's message, unless they succeed. */
co_async coax_sql *open_with(coax_sql_options options);
co_async coax_sql *open_pool(size_t connections);
co_async coax_sql *begin(coax_sql *db);
co_async coax_sql *acquire(coax_sql *pool);
#define RUN(db, ...) (co_await number_from(__FILE__, __LINE__, db, COAX__SQL(__VA_ARGS__)))

/* Returns the first value, or the count of affected rows if there is none. */
co_async int64_t number_from(const char *file, int line, coax_sql *db, const char *sql,
                             const coax_sql_value *values, size_t count);

/* Makes the empty table t (id, n), with id as its key. */
co_async void make_table(coax_sql *db);

/* Has test_sql.py kill, start, freeze or thaw the server. */
co_async void tell_server(const char *command);

/* Checks that a pool of one gives right answers on a connection that is in no transaction. */
co_async void check_clean(coax_sql *pool);

/* Waits until the server runs this many endless queries. */
co_async void await_endless_queries(coax_sql *db, int count);

#define CHECK_HAS(text, part) CHECK_TEXT(part, strstr(text, part) ? (part) : (text))

#endif
