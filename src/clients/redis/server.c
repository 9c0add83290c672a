/* No message here quotes the URL but for its host, since a mistyped password can be anywhere in it.
 */
#define _GNU_SOURCE
#include "clients/redis/server.h"

#include "clients/common/url.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONNECT_TIMEOUT_NS (10 * COAX_SECOND)
#define KEEP_ALIVE_NS (15 * COAX_SECOND)

enum { DEFAULT_PORT = 6379 };

static int refuse(coax_redis_error *error, const char *reason) {
    return coax__redis_explain(error, -EINVAL, "bad Redis URL: %s", reason);
}

static int read_address(struct server *out, const struct coax__url *url, coax_redis_error *error) {
    int size;
    out->uses_tls = strcmp(url->scheme, "rediss") == 0;
    if (out->uses_tls || strcmp(url->scheme, "redis") == 0) {
        if (strcmp(url->host, "unix") == 0 || (*url->host != '[' && strchr(url->host, ':')))
            return refuse(error, "the host is not a name or an IP address");
        out->database = *url->path ? url->path + 1 : "";
        size = asprintf(&out->address, "%s:%d", *url->host ? url->host : "localhost",
                        url->port ? url->port : DEFAULT_PORT);
    } else if (strcmp(url->scheme, "unix") == 0 || strcmp(url->scheme, "redis+unix") == 0) {
        if (*url->host || !*url->path)
            return refuse(error, "a socket's path follows unix://, as in unix:///run/redis.sock");
        size = asprintf(&out->address, "unix:%s", url->path);
    } else {
        return refuse(error, "it must begin with redis://, rediss:// or unix://");
    }
    if (size < 0) out->address = NULL;
    return size < 0 ? -ENOMEM : 0;
}

static int read_database(struct server *out, struct coax__url *url, coax_redis_error *error) {
    const char *name;
    for (int result; (result = coax__next_url_option(url, &name, &out->database));)
        if (result < 0 || strcmp(name, "db") != 0) return refuse(error, "the only option is db");
    const char *digits = out->database ? out->database : "";
    if (digits[strspn(digits, "0123456789")]) return refuse(error, "the database is not a number");
    digits += strspn(digits, "0");
    out->database = *digits ? digits : NULL;
    return 0;
}

static int read_url(struct server *out, const char *text, coax_redis_error *error) {
    if (!text) return refuse(error, "it is NULL");
    out->url_parts = strdup(text);
    if (!out->url_parts) return -ENOMEM;
    out->url_size = strlen(text);
    struct coax__url url;
    if (coax__parse_url(&url, out->url_parts) < 0)
        return refuse(error, "the form is redis://user:password@host:port/db, with any %, / or ? "
                             "in a password percent-encoded");
    /* As for redis-cli, a lone word before the '@' is a password. */
    if (*url.user && url.has_password) out->user = url.user;
    if (*url.user || *url.password) out->password = url.has_password ? url.password : url.user;
    co_try read_address(out, &url, error);
    return read_database(out, &url, error);
}

co_async int coax__redis_describe_server(struct server *out, const char *url,
                                         const coax_redis_options *options,
                                         coax_redis_error *error) {
    co_try read_url(out, url, error);
    coax_redis_options given = options ? *options : (coax_redis_options){0};
    out->connect_timeout_ns =
        given.connect_timeout_ns ? given.connect_timeout_ns : CONNECT_TIMEOUT_NS;
    if (!given.ca_file && !given.certificate_file && !given.key_file) return 0;
    /* Whoever names a certificate does not mean to send the password in the clear. */
    if (!out->uses_tls)
        return refuse(error, "TLS files were given, but it does not begin with rediss://");
    coax_tls_options tls = {.ca_file = given.ca_file,
                            .certificate_file = given.certificate_file,
                            .key_file = given.key_file};
    int result = co_await coax_tls_client_config(&out->tls, &tls);
    return result ? coax__redis_explain(error, result, "cannot load the TLS files: %s",
                                        coax_strerror(result))
                  : 0;
}

void coax__redis_forget_server(struct server *server) {
    if (server->url_parts) explicit_bzero(server->url_parts, server->url_size);
    free(server->url_parts);
    free(server->address);
    coax_tls_config_free(server->tls);
}

static co_async int authenticate(const struct server *server, struct connection *connection,
                                 coax_redis_reply *reply) {
    int result =
        server->user
            ? co_await coax__redis_ask(connection, reply, "AUTH", server->user, server->password)
            : co_await coax__redis_ask(connection, reply, "AUTH", server->password);
    char *message = reply->error.message;
    if (result == -COAX_EREDIS && *server->password && strstr(message, server->password)) {
        message[strcspn(message, " ")] = '\0';
        if (strstr(message, server->password)) *message = '\0';
    }
    return result;
}

static co_async int log_in(const struct server *server, struct connection *connection,
                           coax_redis_reply *reply) {
    if (server->password) co_try co_await authenticate(server, connection, reply);
    if (server->database)
        co_try co_await coax__redis_ask(connection, reply, "SELECT", server->database);
    /* This finds a missing password, a full server and one that is still loading its data. */
    int result = co_await coax__redis_ask(connection, reply, "PING");
    return result == -COAX_EREDIS && coax__redis_error_is(&reply->error, "NOPERM") ? 0 : result;
}

static co_async int open_stream(const struct server *server, coax_stream **out) {
    if (server->uses_tls) co_try co_await coax_tls_connect(out, server->address, server->tls);
    else co_try co_await coax_connect(out, server->address);
    /* Whatever is queued has a task that waits for it, or a connection that is soon given up. */
    co_try coax_set_option(*out, COAX_SEND_LIMIT, PTRDIFF_MAX);
    co_try coax_set_option(*out, COAX_CLOSE_TIMEOUT, 0);
    /* A Unix socket refuses it. */
    (void)coax_set_option(*out, COAX_KEEP_ALIVE, KEEP_ALIVE_NS);
    return 0;
}

co_async int coax__redis_connect(const struct server *server, struct connection *connection,
                                 coax_redis_error *error) {
    coax_redis_reply reply = {0};
    int result;
    co_timeout (server->connect_timeout_ns) {
        result = co_await open_stream(server, &connection->stream);
        if (!result) result = co_await log_in(server, connection, &reply);
    }
    if (!result || coax__redis_is_cancellation(result)) return result;
    bool has_message = *reply.error.message && result != -ETIMEDOUT;
    return coax__redis_explain(error, result, "cannot connect to %s: %s", server->address,
                               has_message ? reply.error.message : coax_strerror(result));
}
