/* Times the SQLite and MySQL drivers against their libraries' blocking calls, side by side. Both
 * sides prepare each statement once and read every value.
 *
 *     coaxcc -O2 sql-drivers.c -lcoax-sqlite -lcoax-mysql
 *     sql-drivers sqlite PATH
 *     sql-drivers mysql PORT USER DATABASE     on 127.0.0.1, with no password and no TLS
 *
 * It makes the table coax_bench, and drops it again. */
#include <coax/sql.h>

#include <errno.h>
#include <mysql.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROWS = 500000, QUERIES = 10000, ROUNDS = 3 };

#define POINT "SELECT id, name FROM coax_bench WHERE id = "
#define ALL "SELECT id, name FROM coax_bench WHERE id > "

static sqlite3 *sqlite;
static MYSQL *mysql;
static coax_sql *db;
static int64_t checksum;

static int64_t key(int i) { return 1 + i * 7919L % ROWS; }

static int run_sqlite(const char *sql, int count) {
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(sqlite, sql, -1, &statement, NULL)) return -EIO;
    for (int i = 0; i < count; i++) {
        sqlite3_bind_int64(statement, 1, key(i));
        while (sqlite3_step(statement) == SQLITE_ROW)
            checksum += sqlite3_column_int64(statement, 0) + *sqlite3_column_text(statement, 1);
        sqlite3_reset(statement);
    }
    return sqlite3_finalize(statement) ? -EIO : 0;
}

static int run_mysql(const char *sql, int count) {
    int64_t wanted, id = 0;
    char name[64] = "";
    MYSQL_BIND parameter = {.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &wanted};
    MYSQL_BIND columns[] = {
        {.buffer_type = MYSQL_TYPE_LONGLONG, .buffer = &id},
        {.buffer_type = MYSQL_TYPE_STRING, .buffer = name, .buffer_length = sizeof name}};
    MYSQL_STMT *statement = mysql_stmt_init(mysql);
    co_defer mysql_stmt_close(statement);
    if (mysql_stmt_prepare(statement, sql, strlen(sql)) ||
        mysql_stmt_bind_param(statement, &parameter) || mysql_stmt_bind_result(statement, columns))
        return -EIO;
    for (int i = 0; i < count; i++) {
        wanted = key(i);
        if (mysql_stmt_execute(statement)) return -EIO;
        while (!mysql_stmt_fetch(statement)) checksum += id + *name;
    }
    return 0;
}

static void add(coax_sql_row row) { checksum += coax_sql_int(row, 0) + *coax_sql_text(row, 1); }

static co_async int query(const char *sql, int first, int count, int stride) {
    for (int i = first; i < count; i += stride) {
        coax_sql_result result;
        co_try co_await coax_sql_query(db, &result, sql, key(i));
        for (size_t row = 0; row < result.count; row++) add(result.rows[row]);
        coax_sql_result_free(&result);
    }
    return 0;
}

static const struct workload {
    const char *name, *blocking_sql, *sql;
    int queries, tasks; /* no tasks: streamed */
} workloads[] = {
    {"point queries, 1 task", POINT "?", POINT "$1", QUERIES, 1},
    {"point queries, 1000 tasks", POINT "?", POINT "$1", QUERIES, 1000},
    {"all rows, whole", ALL "?", ALL "$1", 1, 1},
    {"all rows, streamed", ALL "?", ALL "$1", 1, 0},
};

static co_async int run_blocking(const struct workload *work) {
    return (sqlite ? run_sqlite : run_mysql)(work->blocking_sql, work->queries);
}

static co_async int run_coax(const struct workload *work) {
    if (!work->tasks)
        co_try co_for (coax_sql_row row, coax_sql_rows(db, NULL, work->sql, key(0))) add(row);
    co_scope {
        for (int i = 0; i < work->tasks; i++)
            co_try co_spawn query(work->sql, i, work->queries, work->tasks);
    }
    return 0;
}

/* Nanoseconds for each row, the best of the rounds. */
struct timing {
    double wall, cpu;
    int64_t checksum;
};

static co_async int time_once(co_async int (*run)(const struct workload *),
                              const struct workload *work, struct timing *best) {
    double rows = work->queries > 1 ? work->queries : ROWS;
    int64_t began = coax_now();
    clock_t cpu_began = clock();
    checksum = 0;
    co_try co_await run(work);
    struct timing timing = {(double)(coax_now() - began) / rows,
                            (double)(clock() - cpu_began) * 1e9 / CLOCKS_PER_SEC / rows, checksum};
    if (!best->wall || timing.wall < best->wall) *best = timing;
    return 0;
}

static co_async int connect_both(int argc, char **argv) {
    char url[1024];
    if (argc == 3 && !strcmp(argv[1], "sqlite")) {
        int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
        if (sqlite3_open_v2(argv[2], &sqlite, flags, NULL)) return -ENOTCONN;
        snprintf(url, sizeof url, "sqlite:%s", argv[2]);
    } else if (argc == 5 && !strcmp(argv[1], "mysql")) {
        unsigned port = (unsigned)strtoul(argv[2], NULL, 10);
        mysql =
            mysql_real_connect(mysql_init(NULL), "127.0.0.1", argv[3], "", argv[4], port, NULL, 0);
        if (!mysql) return -ENOTCONN;
        snprintf(url, sizeof url, "mysql://%s@127.0.0.1:%u/%s?ssl-mode=disabled", argv[3], port,
                 argv[4]);
    } else {
        fputs("usage: sql-drivers sqlite PATH | mysql PORT USER DATABASE\n", stderr);
        return -EINVAL;
    }
    return co_await coax_sql_open(&db, url, NULL, NULL);
}

static co_async int fill_table(void) {
    co_try co_await coax_sql_query(db, NULL,
                                   "INSERT INTO coax_bench VALUES (1, 'the name of somebody')");
    for (int rows = 1; rows < ROWS; rows *= 2)
        co_try co_await coax_sql_query(
            db, NULL, "INSERT INTO coax_bench SELECT id + $1, name FROM coax_bench WHERE id <= $2",
            rows, ROWS - rows);
    return 0;
}

co_async int main(int argc, char **argv) {
    co_try co_await connect_both(argc, argv);
    co_defer sqlite3_close(sqlite);
    co_defer mysql_close(mysql);
    co_defer co_await coax_sql_close(db);
    co_try co_await coax_sql_query(db, NULL,
                                   "CREATE TABLE coax_bench (id INTEGER PRIMARY KEY, name TEXT)");
    co_defer co_await coax_sql_query(db, NULL, "DROP TABLE coax_bench");
    co_try co_await fill_table();

    printf("%-26s %19s %19s  coax/blocking\n", "ns for each row", "blocking (CPU)", "coax (CPU)");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        struct timing blocking = {0}, coax = {0};
        for (int round = 0; round < ROUNDS; round++) {
            co_try co_await time_once(run_blocking, &workloads[i], &blocking);
            co_try co_await time_once(run_coax, &workloads[i], &coax);
        }
        if (blocking.checksum != coax.checksum) return -EBADMSG;
        printf("%-26s %9.0f (%7.0f) %9.0f (%7.0f)  %.2f\n", workloads[i].name, blocking.wall,
               blocking.cpu, coax.wall, coax.cpu, coax.wall / blocking.wall);
    }
    return 0;
}
