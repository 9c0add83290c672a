/* Logins by token, and for comparison their queries as a thread pool would run them. */
#include "load/load.h"

#include "common/system.h"
#include "common/text.h"

#include <errno.h>
#include <inttypes.h>
#include <libpq-fe.h>
#include <string.h>

enum { WORKERS = 4, IDLE_LOGINS_AT_ONCE = 256 };

struct workers {
    struct crowd *crowd;
    PGconn *connections[WORKERS];
    size_t next_user;
};

static bool is_result(PGresult *result, ExecStatusType status, int rows) {
    co_defer PQclear(result);
    return PQresultStatus(result) == status && PQntuples(result) == rows;
}

static bool find_login_blocking(PGconn *connection, const struct token *token) {
    struct token_hash hash = hash_token((coax_view){token->text, strlen(token->text)});
    char now[24];
    snprintf(now, sizeof now, "%" PRId64, wall_clock());
    const char *values[] = {(const char *)hash.bytes, now};
    const int sizes[] = {sizeof hash.bytes, 0}, is_binary[] = {1, 0};
    return is_result(PQexecPrepared(connection, "find", 2, values, sizes, is_binary, 0),
                     PGRES_TUPLES_OK, 1);
}

static co_async int connect_worker(size_t index, void *data) {
    struct workers *workers = data;
    bool is_ready;
    co_offload {
        PGconn *connection = workers->connections[index] = PQconnectdb(workers->crowd->url);
        is_ready =
            is_result(PQprepare(connection, "find", FIND_LOGIN_SQL, 0, NULL), PGRES_COMMAND_OK, 0);
    }
    if (!is_ready) report("%s", PQerrorMessage(workers->connections[index]));
    return is_ready ? 0 : -ENOTCONN;
}

static co_async int work(size_t index, void *data) {
    struct workers *workers = data;
    struct crowd *crowd = workers->crowd;
    while (workers->next_user < crowd->count) {
        const struct user *user = &crowd->users[workers->next_user++];
        bool is_found;
        co_offload { is_found = find_login_blocking(workers->connections[index], &user->token); }
        if (!is_found) return -ENOENT;
        note_latency(crowd, crowd->start);
    }
    return 0;
}

static co_async int measure_workers(struct crowd *crowd) {
    struct workers workers = {.crowd = crowd};
    co_defer for (size_t i = 0; i < WORKERS; i++) PQfinish(workers.connections[i]);
    co_try co_await coax_run_jobs(WORKERS, WORKERS, connect_worker, &workers);
    co_try co_await coax_sleep(COAX_SECOND / 2); /* the server is still reading backlogs */
    crowd->start = coax_now();
    co_try co_await coax_run_jobs(WORKERS, WORKERS, work, &workers);
    print_figures(crowd, "queries on blocking workers");
    return 0;
}

static co_async int time_login(size_t index, void *data) {
    struct crowd *crowd = data;
    co_try co_await log_in(index, crowd);
    note_latency(crowd, crowd->start);
    return 0;
}

co_async int measure_logins(struct crowd *crowd) {
    co_try co_await await_start(crowd, crowd->count);
    co_try co_await coax_run_jobs(crowd->count, crowd->count, time_login, crowd);
    print_figures(crowd, "logins");
    if (coax_sql_dialect_of(crowd->db) != COAX_SQL_POSTGRES) return 0;
    return co_await measure_workers(crowd);
}

co_async int measure_idle(struct crowd *crowd) {
    co_try co_await coax_run_jobs(crowd->count, IDLE_LOGINS_AT_ONCE, log_in, crowd);
    return co_await await_start(crowd, 0);
}
