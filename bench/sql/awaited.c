/* Point queries as plain awaits. The workers are tasks. */
#include "workload.h"

#include <coax/sql.h>

static long queries;

static co_async int look_up_forever(coax_sql *db, uint32_t seed) {
    for (;; queries++) {
        int key = next_key(&seed);
        coax_sql_result account;
        co_try co_await coax_sql_query(db, &account, POINT_QUERY, key);
        check_balance(key, account.count ? coax_sql_int(account.rows[0], 0) : -1);
        coax_sql_result_free(&account);
    }
}

co_async int main(int argc, char **argv) {
    if (argc != 4) return 2;
    coax_sql *db;
    co_try co_await coax_sql_open(&db, argv[1], &(coax_sql_options){.connections_max = CONNECTIONS},
                                  NULL);
    co_defer co_await coax_sql_close(db);
    co_scope {
        for (long i = strtol(argv[2], NULL, 10); i > 0; i--) co_spawn look_up_forever(db, i);
        co_try co_await coax_sleep(WARM_UP_MILLISECONDS * COAX_MILLISECOND);
        struct sample start = take_sample(queries);
        co_try co_await coax_sleep(strtod(argv[3], NULL) * COAX_SECOND);
        report(start, take_sample(queries));
        coax_cancel(co_this_scope);
    }
    return 0;
}
