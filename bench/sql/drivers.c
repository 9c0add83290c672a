/* Times a driver beside its library's blocking calls. Both sides read every value.
 *
 *     sql-drivers URL ROUNDS WORKLOAD...
 *
 * It makes the table coax_bench. For each workload and round it prints the nanoseconds that a query
 * or row takes with coax, and directly. */
#include "direct.h"

#include <coax/sql.h>

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { QUERIES = 5000 };

#define POINT "SELECT id, name FROM coax_bench WHERE id = $1"
#define BY_TEXT "SELECT id, name FROM coax_bench WHERE id = 7 AND name <> $1"
#define UPDATE "UPDATE coax_bench SET name = 'the name of somebody' WHERE id = $1"
#define ALL "SELECT id, name FROM coax_bench WHERE id > $1"

static const struct workload {
    const char *name, *sql;
    int queries, tasks; /* no tasks: streamed */
    bool is_transaction;
} workloads[] = {
    {"alone", POINT, QUERIES, 1, false},
    {"text", BY_TEXT, QUERIES, 1, false},
    {"crowd", POINT, QUERIES, 1000, false},
    {"writes", UPDATE, QUERIES, 1000, true},
    {"whole", ALL, 1, 1, false},
    {"streamed", ALL, 1, 0, false},
};

static void add(coax_sql_row row) { checksum += coax_sql_int(row, 0) + *coax_sql_text(row, 1); }

static co_async int query(coax_sql *db, const struct workload *work, int first) {
    for (int i = first; i < work->queries; i += work->tasks) {
        coax_sql_result result;
        co_try co_await coax_sql_query(db, &result, work->sql, key(i));
        for (size_t row = 0; row < result.count; row++) add(result.rows[row]);
        coax_sql_result_free(&result);
    }
    return 0;
}

static co_async int run_tasks(coax_sql *db, const struct workload *work) {
    if (!work->tasks)
        co_try co_for (coax_sql_row row, coax_sql_rows(db, NULL, work->sql, key(0))) add(row);
    co_scope {
        for (int i = 0; i < work->tasks; i++) co_try co_spawn query(db, work, i);
    }
    return 0;
}

static co_async int run_coax(coax_sql *db, const struct workload *work) {
    if (!work->is_transaction) return co_await run_tasks(db, work);
    coax_sql *transaction;
    co_try co_await coax_sql_begin(db, &transaction, NULL);
    co_defer co_await coax_sql_close(transaction);
    co_try co_await run_tasks(transaction, work);
    return co_await coax_sql_commit(transaction, NULL);
}

static int run_direct(const struct direct *direct, const struct workload *work) {
    if (work->is_transaction) co_try direct->run("BEGIN", 1);
    co_try direct->run(work->sql, work->queries);
    return work->is_transaction ? direct->run("COMMIT", 1) : 0;
}

static co_async int compare(coax_sql *db, const struct direct *direct,
                            const struct workload *work) {
    checksum = 0;
    int64_t start = coax_now();
    co_try co_await run_coax(db, work);
    int64_t middle = coax_now();
    checksum = -checksum;
    co_try run_direct(direct, work);
    double count = work->queries > 1 ? work->queries : ROWS;
    printf("%s %f %f\n", work->name, (double)(middle - start) / count,
           (double)(coax_now() - middle) / count);
    return checksum ? -EBADMSG : 0;
}

static co_async int make_table(coax_sql *db) {
    co_try co_await coax_sql_query(db, NULL,
                                   "CREATE TABLE coax_bench (id INTEGER PRIMARY KEY, name TEXT)");
    co_try co_await coax_sql_query(db, NULL,
                                   "INSERT INTO coax_bench VALUES (1, 'the name of somebody')");
    for (int rows = 1; rows < ROWS; rows *= 2)
        co_try co_await coax_sql_query(
            db, NULL, "INSERT INTO coax_bench SELECT id + $1, name FROM coax_bench WHERE id <= $2",
            rows, ROWS - rows);
    return 0;
}

static const struct workload *find_workload(const char *name) {
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(workloads[i].name, name) == 0) return &workloads[i];
    return NULL;
}

co_async int main(int argc, char **argv) {
    static const struct direct *const directs[] = {[COAX_SQL_SQLITE] = &direct_sqlite,
                                                   [COAX_SQL_POSTGRES] = &direct_postgres,
                                                   [COAX_SQL_MYSQL] = &direct_mysql};
    if (argc < 4) return -EINVAL;
    coax_sql *db;
    co_try co_await coax_sql_open(&db, argv[1], NULL, NULL);
    co_defer co_await coax_sql_close(db);
    co_try co_await make_table(db);
    const struct direct *direct = directs[coax_sql_dialect_of(db)];
    co_try direct->open(argv[1]);
    for (int i = 3; i < argc; i++) {
        const struct workload *work = find_workload(argv[i]);
        if (!work) return -EINVAL;
        for (long round = strtol(argv[2], NULL, 10); round > 0; round--)
            co_try co_await compare(db, direct, work);
    }
    return 0;
}
