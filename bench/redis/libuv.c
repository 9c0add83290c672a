/* hiredis async on libuv: one connection, with a command in flight for each caller. */
#include "workload.h"

#include <hiredis/adapters/libuv.h>

static long unsent, unanswered;

static void on_reply(redisAsyncContext *context, void *reply, void *data);

static void send_get(redisAsyncContext *context) {
    unsent--;
    require(redisAsyncCommandArgv(context, on_reply, NULL, 2, (const char *[]){"GET", KEY}, NULL) ==
                REDIS_OK,
            "send");
}

static void on_reply(redisAsyncContext *context, void *reply, void *data) {
    (void)data;
    require(reply && (size_t)((redisReply *)reply)->len == workload.value_size, "GET");
    if (unsent) send_get(context);
    if (--unanswered) return;
    print_timing();
    redisAsyncDisconnect(context);
}

static void on_connect(const redisAsyncContext *context, int status) {
    (void)context;
    require(status == REDIS_OK, "connect");
}

int main(int argc, char **argv) {
    read_workload(argc, argv);
    unsent = unanswered = workload.callers * workload.commands_each;
    redisAsyncContext *context = redisAsyncConnect("127.0.0.1", workload.port);
    require(context && !context->err && redisLibuvAttach(context, uv_default_loop()) == REDIS_OK,
            "connect");
    redisAsyncSetConnectCallback(context, on_connect);
    start_timing();
    for (long i = 0; i < workload.callers; i++) send_get(context);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
