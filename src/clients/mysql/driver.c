/* The MySQL driver: a connection's life, and getting it back into a clean state. */
#include "clients/mysql/connection.h"

#include <coax/dns.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ADDRESSES_MAX = 8 };

/* How long an unfinished statement gets to end by itself, and then after each KILL. */
#define FIRST_GRACE (10 * COAX_MILLISECOND)
#define LATER_GRACE (200 * COAX_MILLISECOND)

static co_async int run(struct connection *self, const char *text, coax_sql_error *error) {
    return co_await coax__mysql_execute(self, &(struct sql_statement){.text = text}, NULL, error);
}

/* Whatever the server's defaults: no value is cut to fit, and a statement commits by itself. */
static co_async int apply_settings(struct connection *self, coax_sql_error *error) {
    return co_await run(self,
                        "SET NAMES utf8mb4, autocommit = 1, completion_type = NO_CHAIN, sql_mode = "
                        "CONCAT_WS(',', NULLIF(@@sql_mode, ''), 'STRICT_ALL_TABLES')",
                        error);
}

/* Connecting and closing */

static int watch_socket(struct connection *self, coax_sql_error *error) {
    int socket = mysql_get_socket(self->handle);
    self->has_tls = mysql_get_ssl_cipher(self->handle);
    /* The library leaves it blocking, which under TLS its non-blocking calls then are too. */
    fcntl(socket, F_SETFL, O_NONBLOCK);
    self->descriptor = fcntl(socket, F_DUPFD_CLOEXEC, 0);
    int result = self->descriptor < 0 ? -errno : coax_watch_open(&self->watch, self->descriptor);
    return result ? coax__sql_fail(error, result, "08001", "%s", coax_strerror(result)) : 0;
}

static co_async int log_in(struct connection *self, coax_sql_error *error) {
    const struct mysql_settings *settings = &self->settings;
    coax_address addresses[ADDRESSES_MAX] = {0};
    int count = 1;
    if (!settings->socket)
        count = co_await coax_resolve_host(addresses, ADDRESSES_MAX, settings->host);
    co_try coax_cancelled();
    if (count < 0)
        return coax__sql_fail(error, -ENOTCONN, "08001", "%s: %s", settings->host,
                              coax_strerror(count));
    for (int i = 0;; i++) {
        bool has_alternative = i + 1 < count;
        self->server = addresses[i];
        int result = co_await coax__mysql_log_in(&self->handle, settings, &self->server,
                                                 has_alternative, error);
        if (result != -EHOSTUNREACH) return result;
        if (!has_alternative) return -ENOTCONN;
    }
}

static void disconnect(struct connection *self) {
    coax_watch_close(self->watch);
    if (self->handle) coax__mysql_break_off(self);
    if (self->descriptor >= 0) close(self->descriptor);
    coax__mysql_free_statements(self);
    free(self->text);
    free(self->cells);
}

static co_async void close_connection(void *connection) {
    struct connection *self = connection;
    disconnect(self);
    free(self->settings.storage);
    free(self);
}

static co_async int set_up(struct connection *self, const char *url, coax_sql_error *error) {
    co_try coax__mysql_parse_url(&self->settings, url, error);
    co_try co_await log_in(self, error);
    co_try watch_socket(self, error);
    return co_await apply_settings(self, error);
}

static co_async int connect_to(void **out, const char *url, coax_sql_error *error) {
    struct connection *self = malloc(sizeof *self);
    if (!self) return coax__mysql_out_of_memory(error);
    *self = (struct connection){.descriptor = -1};
    int result = co_await set_up(self, url, error);
    if (result) co_await close_connection(self);
    else *out = self;
    return result;
}

/* Settling */

/* Reads and drops what is left of the statement. Returns whether that is done, or an error. */
static co_async int drain_for(struct connection *self, int64_t ns) {
    coax_sql_error error;
    int result = 0;
    co_timeout (ns) {
        if (self->call >= CALL_EXECUTE) result = co_await coax__mysql_read(self, NULL, &error);
        else if (!co_await coax__mysql_finish(self)) self->call = CALL_NONE;
    }
    co_try coax_cancelled();
    return result == -ECONNRESET ? result : self->call == CALL_NONE;
}

/* A KILL is repeated because it can overtake its statement. Each has been answered before the next
 * step, so none is still on its way afterwards. */
static co_async int kill_until_drained(struct connection *self) {
    coax_sql_error error;
    struct connection killer = {.descriptor = -1};
    co_defer disconnect(&killer);
    co_try co_await coax__mysql_log_in(&killer.handle, &self->settings, &self->server, false,
                                       &error);
    co_try watch_socket(&killer, &error);
    char kill[sizeof "KILL QUERY 18446744073709551615"];
    (void)snprintf(kill, sizeof kill, "KILL QUERY %lu", mysql_thread_id(self->handle));
    /* If the server has been restarted, the number is another's, but this finds the line dead. */
    for (int64_t grace = COAX_MILLISECOND; !(co_try co_await drain_for(self, grace));
         grace = LATER_GRACE)
        co_try co_await run(&killer, kill, &error);
    /* One that came too late may be remembered for the next statement, which is then this. */
    int result = co_await run(self, "DO 0", &error);
    return result == -COAX_ESQL ? 0 : result;
}

/* KILL QUERY undoes only its statement, and so leaves a transaction open. */
static co_async int settle(void *connection, bool keep_transaction) {
    (void)keep_transaction;
    struct connection *self = connection;
    if (co_try co_await drain_for(self, FIRST_GRACE)) return 0;
    return co_await kill_until_drained(self);
}

static bool is_in_own_database(const struct connection *self) {
    const char *current = self->handle->db, *own = self->settings.database;
    return current && own ? !strcmp(current, own) : current == own;
}

static co_async int reset(void *connection) {
    struct connection *self = connection;
    if (!is_in_own_database(self)) return -ECONNRESET; /* the one thing that a reset leaves */
    coax__mysql_start(self, CALL_RESET);
    co_try co_await coax__mysql_finish(self);
    if (self->outcome) return -ECONNRESET;
    coax__mysql_free_statements(self);
    coax_sql_error error;
    return co_await apply_settings(self, &error);
}

static co_async int fetch(void *connection, struct sql_rows *rows, coax_sql_error *error) {
    return co_await coax__mysql_read(connection, rows, error);
}

/* A server speaks out of turn only to say goodbye. */
static bool is_alive(void *connection) {
    const struct connection *self = connection;
    char byte;
    return recv(self->descriptor, &byte, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN;
}

static void *native(void *connection) { return ((struct connection *)connection)->handle; }

static bool in_transaction(void *connection) {
    return ((MYSQL *)native(connection))->server_status & SERVER_STATUS_IN_TRANS;
}

const struct sql_driver coax__mysql_driver = {
    .dialect = COAX_SQL_MYSQL,
    .begin = "START TRANSACTION",
    .connect = connect_to,
    .close = close_connection,
    .execute = coax__mysql_execute,
    .fetch = fetch,
    .settle = settle,
    .reset = reset,
    .is_alive = is_alive,
    .in_transaction = in_transaction,
    .native = native,
};
