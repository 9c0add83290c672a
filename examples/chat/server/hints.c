#include "server/hints.h"

#include "common/text.h"
#include "server/journal.h"

#include <coax/redis.h>
#include <errno.h>
#include <stdlib.h>

#define CHANNEL "chat:news"
#define PATIENCE (2 * COAX_SECOND)
#define RETRY_PAUSE (250 * COAX_MILLISECOND)

static void report_failure(int code, const coax_redis_error *why) {
    report("Redis: %s", *why->message ? why->message : coax_strerror(code));
}

static co_async int open_redis(coax_redis **out, const char *url, coax_redis_error *why) {
    return co_await coax_redis_open(out, url, &(coax_redis_options){.connect_timeout_ns = PATIENCE},
                                    why);
}

co_async int hints_check(const char *url) {
    coax_redis *redis;
    coax_redis_error why;
    int error = co_await open_redis(&redis, url, &why);
    co_await coax_redis_close(redis);
    if (error != -EINVAL && error != -EPROTONOSUPPORT) return 0;
    report_failure(error, &why);
    return error;
}

static co_async void wake(struct worker *worker) { journal_wake(worker); }

void hints_spread(struct worker *worker) {
    struct server *server = worker->server;
    for (int i = 0; i < server->options.threads; i++) {
        if (i == worker->loop->index) journal_wake(worker);
        else coax_post(worker->loop->loops, i, co_task(wake(server->workers[i])));
    }
    coax_event_set(&worker->has_news);
}

static co_async int listen_to(struct worker *worker, coax_redis *news) {
    co_try co_for (coax_redis_message hint, coax_redis_messages(news)) {
        bool is_own = strtoll(hint.payload.data, NULL, 10) == worker->server->id;
        if (!is_own) journal_wake(worker);
    }
    return 0;
}

static co_async int publish_to(struct worker *worker, coax_redis *redis, coax_redis_error *why) {
    for (;;) {
        co_try co_await coax_event_wait(&worker->has_news);
        coax_event_clear(&worker->has_news);
        co_timeout (PATIENCE) {
            coax_redis_reply reply;
            co_defer *why = reply.error;
            co_try co_await coax_redis_call(redis, &reply, "PUBLISH", CHANNEL, worker->server->id);
        }
    }
}

static co_async int exchange(struct worker *worker, coax_redis_error *why) {
    coax_redis *redis, *news;
    co_try co_await open_redis(&redis, worker->server->options.redis, why);
    co_defer co_await coax_redis_close(redis);
    co_try co_await coax_redis_subscribe(redis, &news, why, CHANNEL);
    co_defer co_await coax_redis_close(news);
    co_scope {
        co_try co_spawn listen_to(worker, news);
        co_try co_spawn publish_to(worker, redis, why);
    }
    return 0;
}

co_async int hints_run(struct worker *worker) {
    for (;;) {
        coax_redis_error why;
        int error = co_await exchange(worker, &why);
        co_try coax_cancelled();
        report_failure(error, &why);
        co_try co_await coax_sleep(RETRY_PAUSE);
    }
}
