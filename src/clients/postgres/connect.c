/* Connecting. Names are resolved first, on the loop, so that a timeout holds. libpq's own steps run
 * on the blocking pool: they read files, set up TLS and hash the password, for milliseconds each.
 */
#include "clients/postgres/connection.h"

#include <coax/dns.h>

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For an address that has others after it. */
#define ATTEMPT_TIMEOUT (3 * COAX_SECOND)

enum { ADDRESSES_MAX = 8 };

/* NULL or empty leaves a field to the URL and the environment. */
struct target {
    const char *host, *address, *port;
};

static void ignore_notice(void *unused, const PGresult *notice) { (void)unused, (void)notice; }

static PGconn *start_connecting(const char *url, struct target target) {
    /* The URL overrides what comes before it. The keep-alives find a dead peer within a minute. */
    const char *keys[] = {"client_encoding",
                          "keepalives_idle",
                          "keepalives_interval",
                          "keepalives_count",
                          "dbname",
                          "host",
                          "hostaddr",
                          "port",
                          NULL};
    const char *values[] = {"UTF8",      "30",           "10",        "3", url,
                            target.host, target.address, target.port, NULL};
    PGconn *libpq = PQconnectStartParams(keys, values, 1);
    if (libpq) PQsetNoticeReceiver(libpq, ignore_notice, NULL);
    /* Only then does the message of a failed login hold its SQLSTATE. */
    if (libpq) PQsetErrorVerbosity(libpq, PQERRORS_VERBOSE);
    return libpq;
}

/* Takes "28P01: " and "LOCATION: ..." out of libpq's verbose message. */
static int fail_connecting(PGconn *libpq, coax_sql_error *error) {
    static const char severity_end[] = ":  ";
    char sqlstate[6] = "08001";
    char *message = strdup(PQerrorMessage(libpq));
    if (!message) return -ENOMEM;
    co_defer free(message);
    for (char *at = message; (at = strstr(at, severity_end));) {
        at += strlen(severity_end);
        if (strspn(at, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ") != 5 || at[5] != ':') continue;
        memcpy(sqlstate, at, 5);
        memmove(at, at + 6, strlen(at + 6) + 1);
        at[strcspn(at, "\n")] = '\0';
        break;
    }
    bool lacks_password = PQconnectionNeedsPassword(libpq);
    if (lacks_password) strcpy(sqlstate, "28P01");
    bool is_refused = strncmp(sqlstate, "28", 2) == 0;
    return coax__pg_fail_with(message, is_refused ? -EACCES : -ENOTCONN, sqlstate, error);
}

static co_async int shake_hands(PGconn *libpq, coax_sql_error *error) {
    PostgresPollingStatusType step = PGRES_POLLING_WRITING;
    while (step != PGRES_POLLING_OK) {
        if (PQstatus(libpq) == CONNECTION_BAD || step == PGRES_POLLING_FAILED)
            return fail_connecting(libpq, error);
        /* Each step may bring a new socket, even under the same number. */
        int events = step == PGRES_POLLING_READING ? COAX_READABLE : COAX_WRITABLE;
        co_try co_await coax_wait_descriptor(PQsocket(libpq), events);
        co_offload { step = PQconnectPoll(libpq); }
    }
    PQsetErrorVerbosity(libpq, PQERRORS_DEFAULT);
    return PQsetnonblocking(libpq, 1) == 0 ? 0 : fail_connecting(libpq, error);
}

static co_async int attempt(PGconn **out, const char *url, struct target target, bool is_last,
                            coax_sql_error *error) {
    PGconn *libpq;
    co_try coax_cancelled();
    co_offload { libpq = start_connecting(url, target); }
    if (!libpq) return -ENOMEM;
    int status;
    co_timeout (is_last ? COAX_NEVER : ATTEMPT_TIMEOUT) {
        status = co_await shake_hands(libpq, error);
    }
    if (status < 0) PQfinish(libpq);
    else *out = libpq;
    return status;
}

static bool should_go_on(int status) {
    return status < 0 && status != -EACCES && !coax_cancelled();
}

/* libpq still gets the name, for the certificate and the password file. */
static co_async int try_host(PGconn **out, const char *url, struct target target, bool is_last,
                             coax_sql_error *error) {
    bool is_name = *target.host && *target.host != '/' && *target.host != '@';
    if (!is_name) return co_await attempt(out, url, target, is_last, error);
    coax_address addresses[ADDRESSES_MAX];
    int count = co_await coax_resolve_host(addresses, ADDRESSES_MAX, target.host);
    if (count < 0)
        return coax__sql_fail(error, coax_cancelled() ? count : -ENOTCONN, "08001",
                              "cannot look up \"%s\": %s", target.host, coax_strerror(count));
    for (int i = 0;; i++) {
        target.address = addresses[i].text;
        int status = co_await attempt(out, url, target, is_last && i + 1 == count, error);
        if (i + 1 == count || !should_go_on(status)) return status;
    }
}

static char *find_option(PQconninfoOption *options, const char *key) {
    while (options->keyword && strcmp(options->keyword, key) != 0) options++;
    return options->keyword ? options->val : NULL;
}

static co_async int try_hosts(PGconn **out, const char *url, PQconninfoOption *options,
                              coax_sql_error *error) {
    char *hosts = find_option(options, "host");
    char *ports = find_option(options, "port");
    const char *wanted = find_option(options, "target_session_attrs");
    /* To prefer a standby, libpq must see all the hosts at once. */
    if (!hosts || find_option(options, "hostaddr") || (wanted && !strcmp(wanted, "prefer-standby")))
        return co_await attempt(out, url, (struct target){0}, true, error);
    bool has_many_ports = ports && strchr(ports, ',');
    for (;;) {
        struct target target = {.host = strsep(&hosts, ",")};
        if (has_many_ports) target.port = strsep(&ports, ",");
        if (has_many_ports && (!target.port || !*target.port)) target.port = "5432";
        int status = co_await try_host(out, url, target, !hosts, error);
        if (!hosts || !should_go_on(status)) return status;
    }
}

/* A password with a bare @ or / would be read as a host, port or database, which messages quote. */
static bool has_stray_at_sign(const char *url) {
    const char *rest = strstr(url, "//") + 2;
    size_t credentials = strcspn(rest, "@/");
    if (rest[credentials] == '@') rest += credentials + 1;
    return rest[strcspn(rest, "@?")] == '@';
}

/* So would one in a URL that lacks its @ and host. */
static bool has_bad_port(PQconninfoOption *options) {
    const char *ports = find_option(options, "port");
    return ports && ports[strspn(ports, "0123456789,")];
}

static co_async int open_libpq(PGconn **out, const char *url, coax_sql_error *error) {
    /* libpq's own complaint would quote the URL. */
    PQconninfoOption *options = has_stray_at_sign(url) ? NULL : PQconninfoParse(url, NULL);
    co_defer PQconninfoFree(options);
    if (!options || has_bad_port(options))
        return coax__sql_fail(error, -EINVAL, "08001",
                              "the URL is malformed or has an unknown parameter; write any of "
                              "@ / %% ? & = in a name or password as %%XX");
    return co_await try_hosts(out, url, options, error);
}

static int watch_socket(struct pg_connection *connection) {
    connection->socket = fcntl(PQsocket(connection->libpq), F_DUPFD_CLOEXEC, 0);
    if (connection->socket < 0) return -errno;
    return coax_watch_open(&connection->watch, connection->socket);
}

co_async int coax__pg_connect(void **out, const char *url, coax_sql_error *error) {
    struct pg_connection *connection = calloc(1, sizeof *connection);
    if (!connection) return -ENOMEM;
    connection->socket = -1;
    int status = co_await open_libpq(&connection->libpq, url, error);
    if (status == 0) status = watch_socket(connection);
    if (status < 0) co_await coax__pg_close(connection);
    else *out = connection;
    return status;
}

co_async void coax__pg_close(void *state) {
    struct pg_connection *connection = state;
    coax_watch_close(connection->watch);
    if (connection->socket >= 0) close(connection->socket);
    PQfinish(connection->libpq);
    coax__pg_forget_prepared(connection);
    free(connection);
}
