/* Point queries on blocking libpq. The workers are threads, each with a connection and a prepared
 * statement. */
#include "workload.h"

#include <libpq-fe.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static const char *url;
static atomic_long queries;

static void *look_up_forever(void *number) {
    uint32_t seed = (uintptr_t)number;
    PGconn *connection = PQconnectdb(url);
    PQclear(PQprepare(connection, "point", POINT_QUERY, 0, NULL));
    for (;; queries++) {
        int key = next_key(&seed);
        char text[16];
        snprintf(text, sizeof text, "%d", key);
        PGresult *account =
            PQexecPrepared(connection, "point", 1, &(const char *){text}, NULL, NULL, 0);
        check_balance(key, PQntuples(account) ? strtoll(PQgetvalue(account, 0, 0), NULL, 10) : -1);
        PQclear(account);
    }
    return NULL;
}

int main(int argc, char **argv) {
    if (argc != 4) return 2;
    url = argv[1];
    for (uintptr_t i = strtoul(argv[2], NULL, 10); i > 0; i--) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, look_up_forever, (void *)i) != 0) return 1;
    }
    usleep(WARM_UP_MILLISECONDS * 1000);
    struct sample start = take_sample(queries);
    usleep(strtod(argv[3], NULL) * 1e6);
    report(start, take_sample(queries));
    return 0;
}
