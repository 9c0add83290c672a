#include "clients/redis/client.h"

#include <stdlib.h>

#define BACK_OFF_MIN_NS (10 * COAX_MILLISECOND)

void coax__redis_leave_client(struct client *client) {
    if (--client->users) return;
    coax__redis_forget_server(&client->server);
    free(client);
}

/* One attempt, as soon as the back-off allows it. Returns 0 or the cause. */
static co_async int dial(struct client *client, struct connection **out, coax_redis_error *error) {
    struct connection *connection = coax__redis_new_connection();
    if (!connection) return -ENOMEM;
    LIST_INSERT_HEAD(&client->connections, connection, in_client);
    int result = 0;
    co_scope {
        connection->dialing = co_this_scope;
        int64_t pause = client->back_off.retry_at - coax_now();
        if (pause > 0) result = co_await coax_sleep(pause);
        if (!result) result = co_await coax__redis_connect(&client->server, connection, error);
    }
    connection->dialing = NULL;
    if (!result && connection->has_failed) result = -ECONNRESET;
    if (result) {
        if (!coax__redis_is_cancellation(result)) back_off(&client->back_off, BACK_OFF_MIN_NS);
        co_await coax__redis_leave(connection);
        return result;
    }
    client->back_off = (struct back_off){0};
    *out = connection;
    return 0;
}

static int refuse_if_closed(const struct client *client, coax_redis_error *error) {
    return client->is_closed ? coax__redis_explain(error, -ENOTCONN, "the client is closed") : 0;
}

co_async int coax__redis_borrow(struct client *client, struct connection **out,
                                coax_redis_error *error) {
    co_try coax_cancelled();
    while (client->idle_count) {
        struct connection *connection = client->idle[--client->idle_count];
        if (coax__redis_is_sound(connection)) {
            *out = connection;
            return 0;
        }
        co_await coax__redis_leave(connection);
    }
    co_try refuse_if_closed(client, error);
    int result = co_await dial(client, out, error);
    if (!result) return 0;
    co_try refuse_if_closed(client, error);
    return coax__redis_is_cancellation(result) ? result : -ENOTCONN;
}

static bool is_as_new(const struct connection *connection) {
    return !connection->has_failed && connection->users == 1 &&
           connection->answered == connection->sent && !connection->is_in_transaction &&
           !connection->is_watching && !connection->is_changed && !connection->is_subscriber;
}

co_async void coax__redis_give_back(struct client *client, struct connection *connection) {
    if (is_as_new(connection) && !client->is_closed && client->idle_count < IDLE_CONNECTIONS_MAX) {
        client->idle[client->idle_count++] = connection;
        return;
    }
    co_await coax__redis_disconnect(connection, "the session was closed");
    co_await coax__redis_leave(connection);
}

co_async void coax__redis_retire_shared(struct client *client) {
    struct connection *connection = client->shared;
    client->shared = NULL;
    if (connection) co_await coax__redis_leave(connection);
}

/* In the background, so that it gets there even if every caller's deadline is too short for it. */
static co_async void get_shared(struct client *client, struct connection *unsound) {
    if (unsound) co_await coax__redis_leave(unsound);
    coax_redis_error error = {""};
    int result = co_await coax__redis_borrow(client, &client->shared, &error);
    client->is_getting_shared = false;
    for (coax_redis_error *theirs; (theirs = coax_first_waiter(&client->need_shared));) {
        if (result) *theirs = error;
        coax_wake_one(&client->need_shared, result);
    }
}

static void start_getting_shared(struct client *client) {
    if (client->is_getting_shared) return;
    client->is_getting_shared = true;
    coax_detach(co_task(get_shared(client, client->shared)));
    client->shared = NULL;
}

static co_async int await_shared(struct client *client, coax_redis_error *error) {
    client->joining++;
    co_defer client->joining--;
    /* Those who waited for this connection are about to run, and their commands go first. */
    if (client->shared) co_try co_await coax_reschedule();
    while (!client->shared) {
        co_try refuse_if_closed(client, error);
        start_getting_shared(client);
        co_try co_await coax_wait(&client->need_shared, error);
    }
    return 0;
}

co_async int coax__redis_join_shared(struct client *client, struct connection **out,
                                     coax_redis_error *error) {
    co_try refuse_if_closed(client, error);
    if (client->shared && !coax__redis_is_sound(client->shared)) start_getting_shared(client);
    if (!client->shared || client->joining) co_try co_await await_shared(client, error);
    *out = client->shared;
    client->shared->users++;
    return 0;
}

static struct connection *first_open_connection(const struct client *client) {
    struct connection *connection = LIST_FIRST(&client->connections);
    while (connection && connection->has_failed) connection = LIST_NEXT(connection, in_client);
    return connection;
}

static co_async void close_client(struct client *client) {
    client->is_closed = true;
    for (struct connection *connection; (connection = first_open_connection(client));) {
        connection->users++;
        co_await coax__redis_disconnect(connection, "the client was closed");
        co_await coax__redis_leave(connection);
    }
    coax_redis_error error;
    co_shield {
        if (client->is_getting_shared) co_await coax_wait(&client->need_shared, &error);
    }
    co_await coax__redis_retire_shared(client);
    while (client->idle_count) co_await coax__redis_leave(client->idle[--client->idle_count]);
}

co_async void coax_redis_close(coax_redis *redis) {
    if (!redis) return;
    struct client *client = redis->client;
    if (redis->own) {
        co_await coax__redis_give_back(client, redis->own);
        free(redis);
    } else {
        co_await close_client(client);
    }
    coax__redis_leave_client(client);
}

static co_async int open_client(coax_redis **out, const char *url,
                                const coax_redis_options *options, coax_redis_error *error) {
    struct client *client = malloc(sizeof *client);
    if (!client) return -ENOMEM;
    *client = (struct client){.handle.client = client, .users = 1};
    co_defer coax__redis_leave_client(client);
    co_try co_await coax__redis_describe_server(&client->server, url, options, error);
    co_try co_await dial(client, &client->idle[0], error);
    client->idle_count = 1;
    client->users++;
    *out = &client->handle;
    return 0;
}

co_async int coax_redis_open(coax_redis **out, const char *url, const coax_redis_options *options,
                             coax_redis_error *error) {
    *out = NULL;
    coax_redis_error why = {""};
    return coax__redis_report(error, &why, co_await open_client(out, url, options, &why));
}

static co_async int open_session(struct client *client, coax_redis **out, coax_redis_error *error) {
    client->users++;
    co_defer coax__redis_leave_client(client);
    co_try co_await coax_checkpoint();
    struct connection *connection;
    co_try co_await coax__redis_borrow(client, &connection, error);
    *out = malloc(sizeof **out);
    if (!*out) {
        co_await coax__redis_give_back(client, connection);
        return -ENOMEM;
    }
    **out = (coax_redis){client, connection};
    client->users++;
    return 0;
}

co_async int coax_redis_acquire(coax_redis *client, coax_redis **out, coax_redis_error *error) {
    struct client *owner = client->client;
    *out = NULL;
    coax_redis_error why = {""};
    return coax__redis_report(error, &why, co_await open_session(owner, out, &why));
}
