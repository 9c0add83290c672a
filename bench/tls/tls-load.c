/* tls-load ADDRESS CA_FILE SERVER_PID echo|reconnect|take|give CONNECTIONS SIZE MILLISECONDS
 *
 * Each connection repeats a request of SIZE bytes: it sends them and checks their echo, or only
 * sends them, or only receives them. Prints the growth of the server's memory by the time that all
 * had made one request and were idle, the requests in the timed window, and the server's processor
 * time. */
#include <coax/tls.h>

#include <errno.h>
#include <openssl/ssl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { SIZE_LIMIT = 1024 * 1024, CONNECTING_MAX = 32 };

static char message[SIZE_LIMIT];
static size_t size;
static const char *address;
static coax_tls_config *config;
static co_async int (*request)(coax_stream *server);
static long requests;
static bool is_over;

static co_async int check_echo(coax_stream *server) {
    for (size_t done = 0; done < size;) {
        coax_view bytes;
        if (!co_try co_await coax_read_some(server, &bytes)) return -ENODATA;
        if (bytes.size > size - done || memcmp(bytes.data, message + done, bytes.size) != 0)
            return -EBADMSG;
        done += bytes.size;
    }
    return 0;
}

static co_async int exchange(coax_stream *server) {
    co_scope {
        co_try co_spawn coax_write(server, message, size);
        co_try co_await check_echo(server);
    }
    return 0;
}

static co_async int upload(coax_stream *server) {
    return co_await coax_write(server, message, size);
}

static co_async int download(coax_stream *server) {
    return co_await coax_read_exactly(server, message, size);
}

static co_async int reconnect(coax_stream **server) {
    static coax_semaphore connecting = {.permits = CONNECTING_MAX};
    co_try co_await coax_semaphore_acquire(&connecting);
    co_defer coax_semaphore_release(&connecting);
    co_await coax_close(*server);
    co_try co_await coax_tls_connect(server, address, config);
    return co_await request(*server);
}

static co_async int repeat(coax_stream **server, bool reconnects) {
    for (; !is_over; requests++)
        co_try(reconnects ? co_await reconnect(server) : co_await request(*server));
    return 0;
}

static long resident_bytes(pid_t process) {
    char text[128];
    (void)snprintf(text, sizeof text, "/proc/%d/statm", process);
    FILE *file = fopen(text, "re");
    if (!file) return -errno;
    co_defer (void)fclose(file);
    if (!fgets(text, sizeof text, file)) return -EIO;
    return strtol(text + strcspn(text, " "), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static int64_t cpu_ns(pid_t process) {
    clockid_t clock;
    struct timespec time;
    if (clock_getcpuclockid(process, &clock) || clock_gettime(clock, &time)) return -ESRCH;
    return time.tv_sec * COAX_SECOND + time.tv_nsec;
}

static co_async int time_window(pid_t process, int64_t window_ns) {
    co_defer is_over = true;
    co_try co_await coax_sleep(window_ns / 4);
    long first = requests;
    int64_t cpu_start = co_try cpu_ns(process);
    co_try co_await coax_sleep(window_ns);
    long cpu = co_try cpu_ns(process) - cpu_start;
    printf("%ld %ld\n", requests - first, cpu);
    return 0;
}

static co_async int run(pid_t process, coax_stream **servers, long count, bool reconnects,
                        int64_t window_ns) {
    /* What the first connection loads is not a cost of each. */
    co_try co_await reconnect(&servers[0]);
    long before = co_try resident_bytes(process);
    co_scope {
        for (long i = 0; i < count; i++) co_try co_spawn reconnect(&servers[i]);
    }
    printf("%ld ", co_try resident_bytes(process) - before);
    co_scope {
        for (long i = 0; i < count; i++) co_try co_spawn repeat(&servers[i], reconnects);
        co_try co_await time_window(process, window_ns);
    }
    return 0;
}

/* What most clients offer first, and nothing else, so that every server does the same work. */
static int offer_the_usual(SSL_CTX *context, void *data) {
    (void)data;
    bool is_set = SSL_CTX_set1_groups_list(context, "X25519") &&
                  SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    return is_set ? 0 : -EINVAL;
}

static long number(const char *text) { return strtol(text, NULL, 10); }

co_async int main(int argc, char **argv) {
    if (argc != 8) return -EINVAL;
    address = argv[1];
    request = !strcmp(argv[4], "take") ? upload : !strcmp(argv[4], "give") ? download : exchange;
    long count = number(argv[5]);
    size = (size_t)number(argv[6]);
    if (count < 1 || size > SIZE_LIMIT) return -EINVAL;
    for (size_t i = 0; i < size; i++) message[i] = (char)(i % 251);
    coax_tls_options options = {.ca_file = argv[2], .customize = offer_the_usual};
    co_try co_await coax_tls_client_config(&config, &options);
    co_defer coax_tls_config_free(config);
    coax_stream **servers = calloc((size_t)count, sizeof(coax_stream *));
    if (!servers) return -ENOMEM;
    int result =
        co_await run((pid_t)number(argv[3]), servers, count, strcmp(argv[4], "reconnect") == 0,
                     number(argv[7]) * COAX_MILLISECOND);
    for (long i = 0; i < count; i++) co_await coax_close(servers[i]);
    free(servers);
    return result;
}
