/* A task for each caller, on one client. */
#include "workload.h"

#include <coax/redis.h>

static co_async int caller(coax_redis *redis) {
    for (long i = 0; i < workload.commands_each; i++) {
        coax_redis_reply reply;
        co_try co_await coax_redis_call(redis, &reply, "GET", KEY);
        require(reply.value.size == workload.value_size, "GET");
        coax_redis_reply_free(&reply);
    }
    return 0;
}

co_async int main(int argc, char **argv) {
    read_workload(argc, argv);
    char url[64];
    (void)snprintf(url, sizeof url, "redis://127.0.0.1:%d", workload.port);
    coax_redis *redis;
    co_try co_await coax_redis_open(&redis, url, NULL, NULL);
    co_defer co_await coax_redis_close(redis);
    start_timing();
    co_scope {
        for (long i = 0; i < workload.callers; i++) co_try co_spawn caller(redis);
    }
    print_timing();
}
