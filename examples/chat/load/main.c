/* chat-load. bench/chat/run.py runs it; docs/chat.md is the manual. */
#include "common/system.h"
#include "load/load.h"
#include "store/schema.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT_MAX = 1000000, CONNECTING_MAX = 256 };

static const char usage[] =
    "usage: chat-load SCENARIO ADDRESS DB_URL USERS [ROUNDS]\n"
    "It adds users and messages to the database, so give the server one of its own.\n"
    "  logins  all log in by token at once; then the same queries run on 4 blocking workers\n"
    "  idle    all log in, and do nothing\n"
    "  send    each sends ROUNDS messages to the next, one at a time\n"
    "  room    all are in one room, and 10 of them post ROUNDS times\n";

static const struct scenario {
    const char *name;
    co_async int (*run)(struct crowd *crowd);
} scenarios[] = {{"logins", measure_logins},
                 {"idle", measure_idle},
                 {"send", measure_sends},
                 {"room", measure_room},
                 {0}};

static co_async int run(const struct scenario *scenario, struct crowd *crowd) {
    co_try co_await store_open(&crowd->db, crowd->url, POOL_SIZE_USUAL);
    co_defer co_await coax_sql_close(crowd->db);
    crowd->users = allocate(crowd->count * sizeof *crowd->users);
    memset(crowd->users, 0, crowd->count * sizeof *crowd->users);
    co_defer {
        for (size_t i = 0; i < crowd->count; i++) co_await coax_close(crowd->users[i].server);
        free(crowd->users);
        free(crowd->latencies);
    }
    co_try co_await create_users(crowd);
    co_try co_await coax_run_jobs(crowd->count, CONNECTING_MAX, connect_user, crowd);
    co_try co_await scenario->run(crowd);
    co_offload {
        while (getchar() != EOF) continue;
    }
    return 0;
}

co_async int main(int argc, char **argv) {
    co_try prepare_process();
    const struct scenario *scenario = scenarios;
    while (scenario->name && (argc < 2 || strcmp(scenario->name, argv[1]) != 0)) scenario++;
    int count = argc == 5 || argc == 6 ? parse_count(argv[4], COUNT_MAX) : -1;
    int rounds = argc == 6 ? parse_count(argv[5], COUNT_MAX) : 100;
    if (!scenario->name || count < 0 || rounds < 0) {
        fputs(usage, stderr);
        return 2;
    }
    struct crowd crowd = {.address = argv[2], .url = argv[3], .count = count, .rounds = rounds};
    return co_await run(scenario, &crowd);
}
