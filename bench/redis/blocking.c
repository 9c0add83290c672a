/* Blocking hiredis: a thread and a connection for each caller. */
#include "workload.h"

#include <hiredis/hiredis.h>
#include <pthread.h>

enum { THREADS_MAX = 64 };

static void *caller(void *context) {
    for (long i = 0; i < workload.commands_each; i++) {
        redisReply *reply = redisCommandArgv(context, 2, (const char *[]){"GET", KEY}, NULL);
        require(reply && (size_t)reply->len == workload.value_size, "GET");
        freeReplyObject(reply);
    }
    return NULL;
}

int main(int argc, char **argv) {
    read_workload(argc, argv);
    long count = workload.callers;
    require(count <= THREADS_MAX, "too many threads");
    redisContext *contexts[THREADS_MAX];
    pthread_t threads[THREADS_MAX];
    for (long i = 0; i < count; i++) {
        contexts[i] = redisConnect("127.0.0.1", workload.port);
        require(contexts[i] && !contexts[i]->err, "connect");
    }
    start_timing();
    for (long i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, caller, contexts[i]) == 0, "pthread_create");
    for (long i = 0; i < count; i++) pthread_join(threads[i], NULL);
    print_timing();
    for (long i = 0; i < count; i++) redisFree(contexts[i]);
}
