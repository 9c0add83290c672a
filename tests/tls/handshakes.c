/* Configs and handshakes: whom each side accepts, what they agree, and the cause of each failure.
 */
#include "support.h"

#include "io/sweep.h"

#include <openssl/ssl.h>
#include <pthread.h>
#include <stdatomic.h>

static co_async void check_loading(int expected, bool is_server, const coax_tls_options *options) {
    coax_tls_config *config;
    CHECK_EQ(expected, is_server ? co_await coax_tls_server_config(&config, options)
                                 : co_await coax_tls_client_config(&config, options));
    CHECK_EQ(expected == 0, config != NULL);
    coax_tls_config_free(config);
}

static co_async void check_key(int expected, const char *key_file, const char *password) {
    coax_tls_options options = {
        .certificate_file = "server.crt", .key_file = key_file, .key_password = password};
    co_await check_loading(expected, true, &options);
}

static co_async void bad_configs(void) {
    co_await check_loading(-ENOENT, false, OPTIONS(.ca_file = "absent"));
    co_await check_loading(-COAX_ETLS_CA_FILE, false, OPTIONS(.ca_file = "ca.key"));
    co_await check_loading(-EINVAL, false, OPTIONS(.protocols = "h2,"));
    co_await check_loading(-EINVAL, false, OPTIONS(.key_file = "client.key"));
    co_await check_loading(-EINVAL, true, NULL);
    co_await check_loading(-ENOENT, true, OPTIONS(.certificate_file = "absent"));
    co_await check_loading(-COAX_ETLS_CERTIFICATE_FILE, true,
                           OPTIONS(.certificate_file = "ca.key"));
    co_await check_key(0, "server.key", NULL);
    co_await check_key(-ENOENT, "absent", NULL);
    co_await check_key(-COAX_ETLS_KEY_FILE, NULL, NULL);
    co_await check_key(-COAX_ETLS_KEY_MISMATCH, "client.key", NULL);
    co_await check_key(0, "encrypted.key", "secret");
    co_await check_key(-COAX_ETLS_KEY_PASSWORD, "encrypted.key", "wrong");
    co_await check_key(-COAX_ETLS_KEY_PASSWORD, "encrypted.key", NULL);
}

/* One meeting of a client and a server. Texts that are left out are expected to be NULL. */
struct meeting {
    coax_tls_options client, server;
    const char *host;
    int client_result, server_result;
    const char *protocol, *server_name, *server_subject, *client_subject;
};

static const char *or_none(const char *text) { return text ? text : "(none)"; }

static co_async int greet(coax_stream *stream, const char *host, coax_tls_config *config) {
    if (host) co_try co_await coax_tls_start_client(stream, host, config);
    else co_try co_await coax_tls_start_server(stream, config);
    co_try co_await coax_write(stream, "x", 1);
    return (int)co_try co_await read_byte(stream) - 1;
}

static co_async void meet(struct meeting meeting) {
    coax_tls_config *near, *far;
    CHECK_EQ(0, co_await coax_tls_client_config(&near, &meeting.client));
    CHECK_EQ(0, co_await coax_tls_server_config(&far, &meeting.server));
    struct pair pair = co_await open_bare_pair(TCP);
    int client_result, server_result;
    co_scope {
        client_result = co_spawn greet(pair.near, meeting.host ? meeting.host : "127.0.0.1", near);
        server_result = co_spawn greet(pair.far, NULL, far);
        coax_tls_config_free(near);
        coax_tls_config_free(far);
    }
    CHECK_TEXT(coax_strerror(meeting.client_result), coax_strerror(client_result));
    CHECK_TEXT(coax_strerror(meeting.server_result), coax_strerror(server_result));
    if (client_result) {
        CHECK_EQ(client_result, co_await coax_write(pair.near, "secret", 6));
    } else {
        CHECK_TEXT(or_none(meeting.protocol), or_none(coax_tls_protocol(pair.near)));
        CHECK_TEXT(or_none(meeting.protocol), or_none(coax_tls_protocol(pair.far)));
        CHECK_TEXT(or_none(meeting.server_name), or_none(coax_tls_server_name(pair.far)));
        CHECK_TEXT(or_none(meeting.server_subject), or_none(coax_tls_peer_subject(pair.near)));
        CHECK_TEXT(or_none(meeting.client_subject), or_none(coax_tls_peer_subject(pair.far)));
    }
    co_await close_pair(pair);
}

static struct meeting with_server(const char *certificate_file) {
    return (struct meeting){.client.ca_file = "ca.crt",
                            .server.certificate_file = certificate_file,
                            .server_subject = "CN=server"};
}

static co_async void refused(int cause, const char *certificate_file, const char *host) {
    struct meeting meeting = with_server(certificate_file);
    meeting.host = host;
    meeting.client_result = cause;
    meeting.server_result = -COAX_ETLS_REJECTED;
    co_await meet(meeting);
}

static co_async void bad_servers(void) {
    co_await refused(-COAX_ETLS_EXPIRED, "expired.pem", NULL);
    co_await refused(-COAX_ETLS_NOT_YET_VALID, "future.pem", NULL);
    co_await refused(-COAX_ETLS_SELF_SIGNED, "stranger.pem", NULL);
    co_await refused(-COAX_ETLS_WRONG_PURPOSE, "client.pem", NULL);
    co_await refused(-COAX_ETLS_WRONG_NAME, "server.pem", "other.test");
    co_await refused(-COAX_ETLS_WRONG_NAME, "server.pem", "server");
    co_await refused(-COAX_ETLS_WRONG_NAME, "server.pem", "127.0.0.2");
    co_await refused(-COAX_ETLS_WRONG_NAME, "wildcard.pem", "example.test");
    co_await refused(-COAX_ETLS_WRONG_NAME, "wildcard.pem", "a.b.example.test");
    co_await meet((struct meeting){.client.ca_file = "stranger.crt",
                                   .server.certificate_file = "server.pem",
                                   .client_result = -COAX_ETLS_UNKNOWN_ISSUER,
                                   .server_result = -COAX_ETLS_REJECTED});
    co_await meet((struct meeting){.client.insecure_skip_verification = true,
                                   .server.certificate_file = "expired.pem"});
}

static co_async void named(const char *host, const char *server_name, const char *subject) {
    struct meeting meeting = with_server("server.pem");
    meeting.server.more_identities = &(coax_tls_identity){"wildcard.pem", NULL};
    meeting.server.more_identity_count = 1;
    meeting.host = host;
    meeting.server_name = server_name;
    meeting.server_subject = subject;
    co_await meet(meeting);
}

static co_async void names(void) {
    co_await named("localhost:443", "localhost", "CN=server");
    co_await named("localhost.", "localhost", "CN=server");
    co_await named("127.0.0.1:443", NULL, "CN=server");
    co_await named("::1", NULL, "CN=server");
    co_await named("[::1%lo]:443", NULL, "CN=server");
    co_await named("WWW.example.test", "WWW.example.test", "CN=wildcard");
    co_await meet((struct meeting){.client.ca_file = "middle.crt",
                                   .server.certificate_file = "wildcard.pem",
                                   .host = "a.example.test",
                                   .server_name = "a.example.test",
                                   .server_subject = "CN=wildcard"});
}

static co_async void bad_start(const char *host, coax_tls_config *config) {
    struct pair pair = co_await open_bare_pair(TCP);
    CHECK_EQ(-EINVAL, co_await coax_tls_start_client(pair.near, host, config));
    CHECK_EQ(-ENOTCONN, co_await coax_write(pair.near, "secret", 6));
    CHECK_EQ(-ENOTCONN, co_await read_byte(pair.near));
    CHECK(!coax_tls_native(pair.near) && !coax_tls_native(pair.far));
    co_await coax_close(pair.near);
    CHECK_EQ(0, co_await read_byte(pair.far));
    co_await coax_close(pair.far);
}

static co_async void bad_starts(void) {
    static const char *const hosts[] = {NULL, "", ":443", ".example.test", "[]:1", "unix:/path"};
    for (size_t i = 0; i < sizeof hosts / sizeof *hosts; i++) co_await bad_start(hosts[i], client);
    co_await bad_start("localhost", server);
}

static co_async void offered(const char *by_client, const char *by_server, const char *agreed,
                             int result) {
    struct meeting meeting = with_server("server.pem");
    meeting.client.protocols = by_client;
    meeting.server.protocols = by_server;
    meeting.protocol = agreed;
    meeting.client_result = meeting.server_result = result;
    co_await meet(meeting);
}

static co_async void protocols(void) {
    co_await offered("http/1.1, h2", "h2,http/1.1", "h2", 0);
    co_await offered(NULL, "h2", NULL, 0);
    co_await offered("h2", NULL, NULL, 0);
    co_await offered("h2", "h3", NULL, -COAX_ETLS_NO_PROTOCOL);
}

static co_async void presented(const char *certificate_file, bool is_optional, int client_result,
                               int server_result) {
    struct meeting meeting = with_server("server.pem");
    meeting.server.ca_file = "ca.crt";
    meeting.server.client_certificate_optional = is_optional;
    meeting.client.certificate_file = certificate_file;
    meeting.client_subject = certificate_file ? "CN=Zoë\\, the client" : NULL;
    meeting.client_result = client_result;
    meeting.server_result = server_result;
    co_await meet(meeting);
}

static co_async void client_certificates(void) {
    co_await presented("client.pem", false, 0, 0);
    co_await presented(NULL, true, 0, 0);
    co_await presented(NULL, false, -COAX_ETLS_NO_CERTIFICATE, -COAX_ETLS_NO_CERTIFICATE);
    co_await presented("expired.pem", false, -COAX_ETLS_REJECTED, -COAX_ETLS_EXPIRED);
    co_await presented("stranger.pem", true, -COAX_ETLS_REJECTED, -COAX_ETLS_SELF_SIGNED);
}

static int only_version(SSL_CTX *context, void *version) {
    SSL_CTX_set_min_proto_version(context, *(int *)version);
    SSL_CTX_set_max_proto_version(context, *(int *)version);
    return 0;
}

static co_async void versions(void) {
    struct meeting meeting = with_server("server.pem");
    meeting.client.customize = only_version;
    meeting.client.data = &(int){TLS1_2_VERSION};
    co_await meet(meeting);
    meeting.server.customize = only_version;
    meeting.server.data = &(int){TLS1_3_VERSION};
    meeting.client_result = meeting.server_result = -COAX_ETLS_INCOMPATIBLE;
    co_await meet(meeting);
}

static co_async void plain_peer(const char *text, int expected) {
    for (int is_client = 0; is_client < 2; is_client++) {
        struct pair pair = co_await open_bare_pair(TCP);
        co_await say(pair.far, text);
        CHECK_EQ(0, co_await coax_shutdown(pair.far));
        CHECK_EQ(expected, is_client ? co_await coax_tls_start_client(pair.near, "a", client)
                                     : co_await coax_tls_start_server(pair.near, server));
        co_await close_pair(pair);
    }
}

static co_async void after_plain_text(bool has_injection) {
    struct pair pair = co_await open_bare_pair(TCP);
    co_await say(pair.near, has_injection ? "STARTTLS\nINJECTED\n" : "STARTTLS\n");
    co_await hear(pair.far, "STARTTLS\n");
    CHECK_EQ(0, coax_send(pair.far, "OK\n", 3));
    int accepted;
    co_scope {
        accepted = co_spawn greet(pair.far, NULL, server);
        co_await hear(pair.near, "OK\n");
        if (!has_injection) CHECK_EQ(0, co_await greet(pair.near, "localhost", client));
    }
    CHECK_EQ(has_injection ? -COAX_ETLS_NOT_TLS : 0, accepted);
    co_await close_pair(pair);
}

static co_async void closed_while_shaking_hands(bool lets_it_begin) {
    struct pair pair = co_await open_bare_pair(TCP);
    int result;
    co_scope {
        result = co_spawn coax_tls_start_client(pair.near, "localhost", client);
        if (lets_it_begin) CHECK_EQ(1, co_await read_byte(pair.far));
        co_await close_pair(pair);
    }
    CHECK_EQ(-EBADF, result);
}

static co_async void cancelled_handshake(coax_sweep *sweep, bool is_client) {
    struct pair pair = co_await open_bare_pair(TCP);
    coax_task *other_side =
        is_client ? co_task(echo(pair.far, server)) : co_task(greet(pair.far, "localhost", client));
    int result;
    co_scope {
        coax_start(co_this_scope, other_side);
        co_await coax_sweep_run(
            sweep, is_client
                       ? co_task(result = coax_tls_start_client(pair.near, "localhost", client))
                       : co_task(result = coax_tls_start_server(pair.near, server)));
        CHECK(result == 0 || result == -ECANCELED);
        CHECK_EQ(result ? -ENOTCONN : 0, co_await coax_write(pair.near, "x", 1));
        if (!result) co_await hear(pair.near, "x");
        co_await coax_close(pair.near);
    }
    co_await coax_close(pair.far);
}

static co_async void cancelled_client(coax_sweep *sweep) {
    co_await cancelled_handshake(sweep, true);
}

static co_async void cancelled_server(coax_sweep *sweep) {
    co_await cancelled_handshake(sweep, false);
}

static co_async void cancelled_connect(coax_sweep *sweep) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    co_scope {
        co_spawn serve_echo(listener, server);
        coax_stream *stream;
        int result;
        co_await coax_sweep_run(sweep,
                                co_task(result = coax_tls_connect(&stream, address.text, client)));
        CHECK(result == (stream ? 0 : -ECANCELED));
        if (stream) co_await exchange(stream);
        co_await coax_close(stream);
        coax_listener_close(listener);
    }
}

/* Serving */

static int timeouts, plain_texts;

static void count_failure(int error, const char *file, int line) {
    (void)file, (void)line;
    timeouts += error == -ETIMEDOUT;
    plain_texts += error == -COAX_ETLS_NOT_TLS;
}

static co_async void misbehave(const char *address, const char *text) {
    coax_stream *stream;
    CHECK_EQ(0, co_await coax_connect(&stream, address));
    co_await say(stream, text);
    while (co_await read_byte(stream) > 0) continue;
    co_await coax_close(stream);
}

/* No client that is meant to succeed meets the short timeout. */
static co_async void bad_clients_harm_nobody(void) {
    coax_tls_config *impatient;
    coax_tls_options options = {.certificate_file = "server.pem", .handshake_timeout_ns = 200 * MS};
    CHECK_EQ(0, co_await coax_tls_server_config(&impatient, &options));
    coax_address address, hasty_address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    coax_listener *hasty = listening("127.0.0.1:0", &hasty_address);
    timeouts = plain_texts = 0;
    co_scope {
        co_spawn serve_echo(listener, server);
        co_spawn serve_echo(hasty, impatient);
        coax_stream *stalled, *good;
        CHECK_EQ(0, co_await coax_connect(&stalled, address.text));
        co_await say(stalled, "\x16\3\1");
        CHECK_EQ(0, co_await coax_tls_connect(&good, address.text, client));
        co_scope {
            for (int i = 0; i < 10; i++) {
                co_spawn misbehave(hasty_address.text, i % 2 ? "\x16\3\1" : "");
                co_spawn misbehave(address.text, "GET / HTTP/1.1\r\n\r\n");
                co_await exchange(good);
            }
            co_await visit_echo(address.text, client);
        }
        co_await exchange(good);
        CHECK_EQ(0, co_await coax_close(good));
        CHECK_EQ(0, co_await coax_close(stalled));
        coax_listener_close(listener);
        coax_listener_close(hasty);
    }
    CHECK_EQ(10, timeouts);
    CHECK_EQ(10, plain_texts);
    coax_tls_config_free(impatient);
}

enum { PEER_ALLOWANCE_SECONDS = 3 };

/* The first two steps outlast the timeout, and the other handshakes queue behind them. */
static int hesitate(SSL *ssl, void *data) {
    (void)ssl, (void)data;
    static atomic_int calls;
    return calls++ >= 2 || poll(NULL, 0, PEER_ALLOWANCE_SECONDS * 1000 + 100) == 0;
}

static int be_slow(SSL_CTX *context, void *data) {
    SSL_CTX_set_cert_cb(context, hesitate, data);
    return 0;
}

static co_async void visit_in_a_crowd(const char *address, int count) {
    co_scope {
        for (int i = 0; i < count; i++) co_spawn visit_echo(address, client);
    }
}

static void *run_crowd(void *address) {
    CHECK_EQ(0, coax_run(co_task(visit_in_a_crowd(address, 5))));
    return NULL;
}

/* The clients have a loop of their own, or their steps would wait in the server's queue. */
static co_async void own_delays_are_not_the_peers(void) {
    coax_tls_config *slow;
    coax_tls_options options = {.certificate_file = "server.pem",
                                .handshake_timeout_ns = PEER_ALLOWANCE_SECONDS * COAX_SECOND,
                                .customize = be_slow};
    CHECK_EQ(0, co_await coax_tls_server_config(&slow, &options));
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    co_scope {
        co_spawn serve_echo(listener, slow);
        pthread_t clients;
        CHECK_EQ(0, pthread_create(&clients, NULL, run_crowd, address.text));
        co_offload { pthread_join(clients, NULL); }
        coax_listener_close(listener);
    }
    coax_tls_config_free(slow);
}

static int64_t process_cpu_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * COAX_SECOND + time.tv_nsec;
}

/* The loop's share of the processor time tells who did the work, however busy the machine is. */
static co_async void check_work_is_off_the_loop(const char *what, coax_task *work) {
    int64_t loop_ns = -cpu_time(), all_ns = -process_cpu_time();
    co_await coax_join(work);
    loop_ns += cpu_time();
    all_ns += process_cpu_time();
    printf("  %s: %.1f ms of %.1f on the loop\n", what, (double)loop_ns / MS, (double)all_ns / MS);
    CHECK(loop_ns < all_ns * 3 / 4);
}

static co_async void refused_by_default(const char *address) {
    coax_stream *stream;
    CHECK_EQ(-COAX_ETLS_UNKNOWN_ISSUER, co_await coax_tls_connect(&stream, address, NULL));
    CHECK(!stream);
}

static co_async void nothing_stalls_the_loop(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    co_scope {
        co_spawn serve_echo(listener, server);
        co_await check_work_is_off_the_loop("the system's issuers",
                                            co_task(refused_by_default(address.text)));
        co_await check_work_is_off_the_loop("50 handshakes",
                                            co_task(visit_in_a_crowd(address.text, 50)));
        coax_listener_close(listener);
    }
}

static co_async void serve_and_visit(void) {
    coax_address address;
    coax_listener *listener = listening("127.0.0.1:0", &address);
    co_scope {
        co_spawn serve_echo(listener, server);
        co_await visit_in_a_crowd(address.text, 5);
        coax_listener_close(listener);
    }
}

static void *run_loop(void *unused) {
    CHECK_EQ(0, coax_run(co_task(serve_and_visit())));
    return unused;
}

static void threads_share_configs(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) CHECK_EQ(0, pthread_create(&threads[i], NULL, run_loop, NULL));
    for (int i = 0; i < 3; i++) CHECK_EQ(0, pthread_join(threads[i], NULL));
}

int main(void) {
    coax_set_error_hook(count_failure);
    RUN(load_configs());
    RUN(bad_configs());
    RUN(bad_servers());
    RUN(names());
    RUN(bad_starts());
    RUN(protocols());
    RUN(client_certificates());
    RUN(versions());
    RUN(plain_peer("HTTP/1.1 400 Bad Request\r\n\r\n", -COAX_ETLS_NOT_TLS));
    RUN(plain_peer("GET / HTTP/1.1\r\n\r\n", -COAX_ETLS_NOT_TLS));
    RUN(plain_peer("", -COAX_ETLS_HUNG_UP));
    RUN(after_plain_text(false));
    RUN(after_plain_text(true));
    RUN(closed_while_shaking_hands(false));
    RUN(closed_while_shaking_hands(true));
    RUN(sweep_cancellation(cancelled_client));
    RUN(sweep_cancellation(cancelled_server));
    RUN(sweep_cancellation(cancelled_connect));
    RUN(bad_clients_harm_nobody());
    RUN(own_delays_are_not_the_peers());
    RUN(nothing_stalls_the_loop());
    threads_share_configs();
    free_configs();
}
