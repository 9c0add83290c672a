/* What the Redis tests share. test_client.py runs each program as PROGRAM URL SLOW_URL CA_FILE
 * KEY_FILE, where SLOW_URL leads to the same server through a delaying proxy. */
#ifndef COAX_TESTS_REDIS_SUPPORT_H
#define COAX_TESTS_REDIS_SUPPORT_H

#include "io/support.h"

#include <coax/redis.h>

static const char *url, *slow_url;
static coax_redis_options options;

static inline void read_arguments(int argc, char **argv) {
    CHECK_EQ(5, argc);
    url = argv[1];
    slow_url = argv[2];
    if (!*argv[3]) return;
    /* The server demands a certificate, and trusts its own. */
    options.ca_file = options.certificate_file = argv[3];
    options.key_file = argv[4];
}

/* Has test_client.py call a method of the server. The loop stands still meanwhile. */
static inline void control(const char *method) {
    printf("!%s\n", method);
    fflush(stdout);
    CHECK_EQ('\n', getchar());
}

static inline co_async coax_redis *opened(const char *where) {
    coax_redis *redis;
    coax_redis_error error;
    int result = co_await coax_redis_open(&redis, where, &options, &error);
    CHECK_TEXT("", error.message);
    CHECK_EQ(0, result);
    return redis;
}

static inline co_async coax_redis *session_of(coax_redis *client) {
    coax_redis *session;
    CHECK_EQ(0, co_await coax_redis_acquire(client, &session, NULL));
    return session;
}

static inline void print_value(FILE *out, const coax_redis_value *value) {
    if (value->type == COAX_REDIS_NIL) fputs("nil", out);
    if (value->type == COAX_REDIS_INTEGER) fprintf(out, ":%lld", (long long)value->integer);
    if (value->type == COAX_REDIS_ERROR) fputc('-', out);
    if (value->data) fputs(value->data, out);
    if (value->type != COAX_REDIS_ARRAY) return;
    fputc('[', out);
    for (size_t i = 0; i < value->count; i++) {
        if (i) fputc(' ', out);
        print_value(out, &value->elements[i]);
    }
    fputc(']', out);
}

/* Frees the reply. The text, such as "[a :1 nil]", lasts until the next call. */
static inline const char *text_of(coax_redis_reply *reply) {
    static char text[64 * KIB];
    *text = '\0';
    FILE *out = fmemopen(text, sizeof text, "w");
    print_value(out, &reply->value);
    fclose(out);
    coax_redis_reply_free(reply);
    return text;
}

static inline co_async const char *answer(coax_redis *redis, const coax_redis_value *arguments,
                                          size_t count) {
    coax_redis_reply reply;
    int result = co_await coax_redis_call_values(redis, &reply, arguments, count);
    CHECK_TEXT("", reply.error.message);
    CHECK_EQ(0, result);
    return text_of(&reply);
}

static inline co_async int failure(coax_redis *redis, const char *words,
                                   const coax_redis_value *arguments, size_t count) {
    coax_redis_reply reply;
    int result = co_await coax_redis_call_values(redis, &reply, arguments, count);
    if (!strstr(reply.error.message, words)) CHECK_TEXT(words, reply.error.message);
    CHECK_EQ(COAX_REDIS_NIL, reply.value.type);
    return result;
}

#define ASK(redis, ...) (co_await answer(redis, COAX__REDIS(__VA_ARGS__)))
#define EXPECT(text, redis, ...) CHECK_TEXT(text, ASK(redis, __VA_ARGS__))
#define EXPECT_ERROR(code, words, redis, ...)                                                      \
    CHECK_EQ(code, co_await failure(redis, words, COAX__REDIS(__VA_ARGS__)))

/* A number from INFO, named with its colon or equals sign. */
static inline co_async long statistic(coax_redis *redis, const char *name) {
    const char *found = strstr(ASK(redis, "INFO", "all"), name);
    CHECK(found);
    return strtol(found + strlen(name), NULL, 10);
}

static inline co_async void await_statistic(coax_redis *redis, const char *name, long wanted) {
    while (co_await statistic(redis, name) != wanted) co_await coax_sleep(MS);
}

#endif
