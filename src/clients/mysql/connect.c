/* Logging in, on the blocking pool. Even in its non-blocking form the library waits for the TLS
 * handshake in poll, and reads certificates and plug-ins from the disk. That form still serves to
 * keep the wait within cancellation's reach. */
#include "clients/mysql/connection.h"

#include "common/sigpipe.h"

#include <errmsg.h>
#include <fcntl.h>
#include <mysqld_error.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

enum { CANCELLATION_DELAY_MS = 10, STACK_SIZE = 256 * 1024, HOST_SIZE = 256, GREETING_SIZE = 512 };

/* For an address that does not answer, when there is another to try. */
#define ATTEMPT_TIMEOUT COAX_SECOND

/* The library would have the whole process, and its children, ignore SIGPIPE. */
static void start_library(void) {
    struct sigaction action;
    sigaction(SIGPIPE, NULL, &action);
    mysql_library_init(0, NULL, NULL);
    sigaction(SIGPIPE, &action, NULL);
}

static bool wait_until_ready(my_socket socket, bool to_read, int64_t deadline) {
    struct pollfd watched = {.fd = socket, .events = to_read ? POLLIN : POLLOUT};
    while (!coax_cancelled() && coax_now() < deadline)
        if (poll(&watched, 1, CANCELLATION_DELAY_MS) > 0) return true;
    return false;
}

static int wait_in_handshake(my_socket socket, my_bool to_read, int timeout) {
    (void)timeout;
    return wait_until_ready(socket, to_read, COAX_NEVER);
}

static bool set_options(MYSQL *handle, const struct mysql_settings *settings) {
    size_t stack_size = STACK_SIZE;
    unsigned off = 0;
    unsigned protocol = settings->socket ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
    my_bool verifies = settings->tls == TLS_VERIFIED;
    if (settings->tls != TLS_DISABLED &&
        mysql_ssl_set(handle, settings->key, settings->certificate, settings->ca, NULL, NULL))
        return false;
    return !mysql_options(handle, MYSQL_OPT_NONBLOCK, &stack_size) &&
           !mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verifies) &&
           !mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &off) &&
           !mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol) &&
           !mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4") &&
           !mysql_optionsv(handle, MARIADB_OPT_IO_WAIT, wait_in_handshake);
}

/* The library makes the socket blocking once it is connected. With a timeout, a read under TLS
 * still comes back to wait_until_ready. */
static void limit_reads(my_socket socket) {
    struct timeval timeout = {.tv_usec = CANCELLATION_DELAY_MS * 1000};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

/* Looks at the server's greeting, and leaves it for the library. Where that is not to verify the
 * certificate, it would send the login in the clear to a server without TLS. */
static bool greets_without_tls(my_socket socket) {
    enum { HEADER_SIZE = 4, ERROR_PACKET = 0xff, FROM_VERSION_TO_FLAGS = 1 + 4 + 8 + 1 };
    while (wait_until_ready(socket, true, COAX_NEVER)) {
        unsigned char greeting[GREETING_SIZE] = {0};
        ssize_t size = recv(socket, greeting, sizeof greeting - 1, MSG_PEEK | MSG_DONTWAIT);
        if (size < 0 && errno == EAGAIN) continue;
        if (size <= 0 || greeting[HEADER_SIZE] == ERROR_PACKET) return false;
        const char *version = (const char *)greeting + HEADER_SIZE + 1;
        ssize_t flags = HEADER_SIZE + 1 + (ssize_t)strlen(version) + FROM_VERSION_TO_FLAGS;
        if (flags + 1 < size) return !(greeting[flags + 1] << 8 & CLIENT_SSL);
        if (size >= HEADER_SIZE + greeting[0]) return true;
        poll(NULL, 0, 1); /* only a part has come */
    }
    return true;
}

static bool run_handshake(MYSQL *handle, const struct mysql_settings *settings,
                          const coax_address *address, int64_t deadline, bool *lacks_tls) {
    char host[HOST_SIZE] = "localhost";
    if (!settings->socket) (void)snprintf(host, sizeof host, "%s", address->text);
    MYSQL *connected;
    int waits_for = mysql_real_connect_start(
        &connected, handle, host, settings->user, settings->password, settings->database,
        (unsigned)settings->port, settings->socket,
        CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS | CLIENT_PS_MULTI_RESULTS);
    /* The library has one string for where to connect and whom to expect there. It is done with the
     * first use, and copies it for the second only when the server has spoken. */
    if (!settings->socket) (void)snprintf(host, sizeof host, "%s", settings->host);
    if (waits_for) limit_reads(mysql_get_socket(handle));
    for (bool is_first = true; waits_for; is_first = false, deadline = COAX_NEVER) {
        bool reads = waits_for & MYSQL_WAIT_READ;
        int ready = reads ? MYSQL_WAIT_READ : MYSQL_WAIT_WRITE;
        bool is_ready = wait_until_ready(mysql_get_socket(handle), reads, deadline);
        if (is_ready && is_first && settings->tls == TLS_REQUIRED)
            *lacks_tls = greets_without_tls(mysql_get_socket(handle));
        if (!is_ready || *lacks_tls) {
            shutdown(mysql_get_socket(handle), SHUT_RDWR);
            ready |= MYSQL_WAIT_TIMEOUT;
        }
        waits_for = mysql_real_connect_cont(&connected, handle, ready);
    }
    return connected;
}

static int fail_to_log_in(MYSQL *handle, coax_sql_error *error) {
    co_try coax_cancelled();
    unsigned number = mysql_errno(handle);
    const char *sqlstate = mysql_sqlstate(handle);
    bool is_refused = !strcmp(sqlstate, "28000") || number == ER_DBACCESS_DENIED_ERROR;
    int result = is_refused ? -EACCES : number == CR_CONNECTION_ERROR ? -EHOSTUNREACH : -ENOTCONN;
    return coax__sql_fail(error, result, strcmp(sqlstate, "HY000") ? sqlstate : "08001", "%s",
                          mysql_error(handle));
}

static int fail_without_tls(coax_sql_error *error) {
    co_try coax_cancelled();
    return coax__sql_fail(error, -ENOTCONN, "08001", "TLS is required, but the server has none");
}

static int log_in(MYSQL *handle, const struct mysql_settings *settings, const coax_address *address,
                  int64_t deadline, coax_sql_error *error) {
    if (!handle || !set_options(handle, settings)) return coax__mysql_out_of_memory(error);
    bool lacks_tls = false;
    if (!run_handshake(handle, settings, address, deadline, &lacks_tls))
        return lacks_tls ? fail_without_tls(error) : fail_to_log_in(handle, error);
    mysql_optionsv(handle, MARIADB_OPT_IO_WAIT, NULL);
    fcntl(mysql_get_socket(handle), F_SETFD, FD_CLOEXEC);
    if (settings->tls < TLS_REQUIRED || mysql_get_ssl_cipher(handle)) return 0;
    return fail_without_tls(error);
}

co_async int coax__mysql_log_in(MYSQL **out, const struct mysql_settings *settings,
                                const coax_address *address, bool has_alternative,
                                coax_sql_error *error) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    co_try coax_cancelled();
    int result;
    co_offload {
        pthread_once(&once, start_library);
        struct coax__sigpipe_guard guard;
        coax__block_sigpipe(&guard);
        MYSQL *handle = mysql_init(NULL);
        int64_t deadline = has_alternative ? coax_now() + ATTEMPT_TIMEOUT : COAX_NEVER;
        result = log_in(handle, settings, address, deadline, error);
        if (result) mysql_close(handle);
        else *out = handle;
        coax__restore_sigpipe(&guard, true);
    }
    return result;
}
