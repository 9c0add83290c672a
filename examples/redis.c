/* redis [--ca FILE] URL COMMAND...: runs one command, and prints its reply, a value to a line. Nil
 * is an empty line. SUBSCRIBE and its kin print each message's channel and text.
 *
 *     coaxcc redis.c -lcoax-redis -o redis */
#include <coax/redis.h>

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static void print(const coax_redis_value *value) {
    for (size_t i = 0; i < value->count; i++) print(&value->elements[i]);
    if (value->type == COAX_REDIS_INTEGER) printf("%" PRId64, value->integer);
    if (value->data) fwrite(value->data, 1, value->size, stdout);
    if (value->type != COAX_REDIS_ARRAY) putchar('\n');
}

static int flush(void) { return fflush(stdout) || ferror(stdout) ? -errno : 0; }

static co_async int print_messages(coax_redis *session) {
    co_try co_for (coax_redis_message message, coax_redis_messages(session)) {
        fwrite(message.channel.data, 1, message.channel.size, stdout);
        putchar('\t');
        fwrite(message.payload.data, 1, message.payload.size, stdout);
        putchar('\n');
        co_try flush();
    }
    return 0;
}

static int subscribes(const char *name) {
    return !strcasecmp(name, "SUBSCRIBE") || !strcasecmp(name, "PSUBSCRIBE") ||
           !strcasecmp(name, "SSUBSCRIBE");
}

static co_async int run(const char *url, const coax_redis_options *options, char **words,
                        size_t count, coax_redis_reply *reply) {
    coax_redis_value *arguments = calloc(count, sizeof *arguments);
    if (!arguments) return -ENOMEM;
    co_defer free(arguments);
    for (size_t i = 0; i < count; i++) arguments[i] = coax_redis_value_of(words[i]);

    coax_redis *redis;
    co_try co_await coax_redis_open(&redis, url, options, &reply->error);
    co_defer co_await coax_redis_close(redis);
    /* A session takes every command. */
    coax_redis *session;
    co_try co_await coax_redis_acquire(redis, &session, &reply->error);
    co_defer co_await coax_redis_close(session);

    co_try co_await coax_redis_call_values(session, reply, arguments, count);
    co_defer coax_redis_reply_free(reply);
    if (subscribes(words[0])) return co_await print_messages(session);
    print(&reply->value);
    return flush();
}

co_async int main(int argc, char **argv) {
    signal(SIGPIPE, SIG_IGN); /* a closed pipe is a failure like any other */
    coax_redis_options options = {0};
    int url = 1;
    if (argc > 2 && strcmp(argv[1], "--ca") == 0) {
        options.ca_file = argv[2];
        url = 3;
    }
    if (argc < url + 2) {
        fputs("usage: redis [--ca FILE] URL COMMAND...\n", stderr);
        return 1;
    }
    coax_redis_reply reply = {0};
    int error = co_await run(argv[url], &options, argv + url + 1, (size_t)(argc - url - 1), &reply);
    if (error)
        fprintf(stderr, "redis: %s\n",
                *reply.error.message ? reply.error.message : coax_strerror(error));
    return error != 0;
}
