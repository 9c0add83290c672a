/* Against a server in this process that splits its replies, breaks the protocol or falls silent. */
#include "support.h"

#include <coax/testing.h>

#define PING "*1\r\n$4\r\nPING\r\n"

static coax_listener *listener;
static char own_url[160];

static co_async coax_stream *admit(void) {
    coax_stream *peer;
    CHECK_EQ(0, co_await coax_accept(listener, &peer));
    co_await hear(peer, PING);
    co_await say(peer, "+PONG\r\n");
    return peer;
}

static co_async coax_redis *meet(coax_stream **peer) {
    coax_redis *redis;
    co_scope {
        *peer = co_spawn admit();
        redis = co_await opened(own_url);
    }
    return redis;
}

static co_async void reply_in_pieces(coax_stream *peer, const char *bytes, size_t piece) {
    co_await hear(peer, PING);
    for (size_t left = strlen(bytes); left;) {
        size_t size = piece < left ? piece : left;
        CHECK_EQ(0, co_await coax_write(peer, bytes, size));
        co_await coax_sleep(20 * COAX_MICROSECOND);
        bytes += size;
        left -= size;
    }
}

static co_async void split_anywhere(void) {
    static const char reply[] =
        "*6\r\n*2\r\n$3\r\n*1*\r\n*0\r\n*-1\r\n$-1\r\n:-12\r\n-ERR *\r\n*1\r\n*1\r\n+*\r\n";
    coax_stream *peer;
    coax_redis *redis = co_await meet(&peer);
    for (size_t piece = 1; piece < sizeof reply; piece++) {
        co_scope {
            co_spawn reply_in_pieces(peer, reply, piece);
            EXPECT("[[*1* []] nil nil :-12 -ERR * [[*]]]", redis, "PING");
        }
    }
    co_await coax_redis_close(redis);
    co_await coax_close(peer);
}

static co_async void reply_and_hang_up(coax_stream *peer, const char *bytes) {
    co_await reply_in_pieces(peer, bytes, SIZE_MAX);
    co_await coax_close(peer);
}

static co_async void bad_reply(const char *bytes, const char *cause) {
    coax_stream *peer;
    coax_redis *redis = co_await meet(&peer);
    co_scope {
        co_spawn reply_and_hang_up(peer, bytes);
        EXPECT_ERROR(-ECONNRESET, cause, redis, "PING");
    }
    co_await coax_redis_close(redis);
}

static co_async void answer_on_a_new_connection(void) {
    co_await reply_and_hang_up(co_await admit(), "+new\r\n");
}

static co_async int ping(coax_redis *redis) {
    return co_await coax_redis_call(redis, NULL, "PING");
}

/* Its first connection stays open, and says nothing more. */
static co_async void moves_on_after(const char *reply, int64_t pause) {
    coax_stream *peer;
    coax_redis *redis = co_await meet(&peer);
    int result;
    co_scope {
        result = co_spawn ping(redis);
        co_await reply_in_pieces(peer, reply, SIZE_MAX);
        if (!*reply) coax_cancel(co_this_scope);
    }
    CHECK_EQ(*reply ? -COAX_EREDIS : -ECANCELED, result);
    coax_advance_clock(pause);
    co_scope {
        co_spawn answer_on_a_new_connection();
        EXPECT("new", redis, "PING");
    }
    co_await coax_redis_close(redis);
    co_await coax_close(peer);
}

static co_async void all(void) {
    coax_address address;
    listener = listening("127.0.0.1:0", &address);
    sprintf(own_url, "redis://%s", address.text);
    co_await split_anywhere();
    co_await bad_reply("HTTP/1.1 400 Bad Request\r\n", "Protocol error");
    co_await bad_reply("*x\r\n", "Protocol error");
    co_await bad_reply("*2\r\n+a\r\n%1\r\n", "Protocol error");
    co_await bad_reply("*9223372036854775807\r\n", "too long");
    co_await bad_reply("*2\r\n+a\r\n$5\r\nab", "the server closed it");
    co_await moves_on_after("-READONLY You can't write against a read only replica.\r\n", 0);
    co_await moves_on_after("", 5 * COAX_SECOND);
    coax_listener_close(listener);
}

int main(void) { RUN(all()); }
