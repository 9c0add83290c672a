/* Load generator. Connects to 127.0.0.1:PORT only, compares every reply byte with the expected
 * one, samples the server's /proc files at both ends of the timed window, prints one JSON line.
 *
 * Requests and replies are built beforehand, and all I/O goes through one io_uring. It polls the
 * ring instead of sleeping, so the server never pays for waking it. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <errno.h>
#include <glob.h>
#include <liburing.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
    "usage: loadgen port=N [pid=SERVER_PID] [core=SERVER_CORE] [framed=0] [conns=1] [size=1024] "
    "[seconds=1] [warmup=0.2]\n"
    "  depth=N   messages per batch; a batch is one send\n"
    "  window=N  batches in flight per connection (at most 8)\n"
    "  rate=N    open loop: N batches/s per connection, latency counted from the scheduled time\n"
    "  churn=1   connect, one batch, close, repeat\n"
    "  idle=1    one batch per connection, then silence\n"
    "  sleep=1   sleep instead of polling (for sharing a core with the server)\n";

enum {
    MAX_WINDOW = 8,
    BUFFERS = 256,
    CONNECT_GROUP = 250,
    SUB_BUCKETS = 128,
    BUCKETS = 40 * SUB_BUCKETS
};

struct conn {
    int fd;
    bool sending;
    uint32_t issued, sent, done; /* batches */
    uint32_t send_at, recv_at;   /* bytes into the current batch */
    uint64_t began[MAX_WINDOW];
};

struct sample {
    uint64_t at, cpu, waited, own_waited, user, sys, core_idle, stolen, polled, batches;
};

static double port, pid, core, framed, nconns = 1, size = 1024, depth = 1, window = 1, rate, churn,
                                       idle, sleeps;
static double seconds = 1, warmup = 0.2;

static struct io_uring ring;
static struct io_uring_buf_ring *free_buffers;
static uint8_t *buffers, *requests, *replies;
static size_t buffer_size, request_size, reply_size, request_batch, reply_batch, variants;
static struct conn *conns;
static bool refill;
static uint64_t now, batches, in_flight, polled, last_reply, histogram[BUCKETS];

static _Noreturn void fail(const char *format, ...) {
    va_list ap;
    va_start(ap, format);
    fputs("loadgen: FAILED: ", stderr);
    vfprintf(stderr, format, ap);
    fputc('\n', stderr);
    exit(1);
}

static uint64_t clock_ns(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000ull + t.tv_nsec;
}

/* Log-linear histogram, under 1% wide per bucket. */
static void record(uint64_t ns) {
    int shift = ns < 2 * SUB_BUCKETS ? 0 : 56 - __builtin_clzll(ns);
    histogram[shift * SUB_BUCKETS + (ns >> shift)]++;
}

static double percentile_us(double fraction) {
    uint64_t total = 0, seen = 0;
    for (int i = 0; i < BUCKETS; i++) total += histogram[i];
    for (int i = 0; total && i < BUCKETS; i++) {
        int shift = i < 2 * SUB_BUCKETS ? 0 : i / SUB_BUCKETS - 1;
        if ((seen += histogram[i]) >= fraction * total)
            return (i - shift * SUB_BUCKETS + 0.5) * (1ull << shift) / 1e3;
    }
    return 0;
}

/* Batch number b of a connection starts at message variant(c, b) of the prebuilt streams, so a
 * reply that is repeated, out of order or meant for a neighbour does not match. */
static size_t variant(struct conn *c, uint32_t batch) {
    return ((size_t)(c - conns) * 5 + batch) % variants;
}

static void build_messages(void) {
    size_t n = size, head = framed ? 4 : 0;
    uint64_t state = 1;
    request_size = n + head;
    reply_size = n + 2 * head;
    request_batch = request_size * depth;
    reply_batch = reply_size * depth;
    variants = n > 4096 ? 7 : n > 256 ? 61 : 251;
    size_t count = variants + depth;
    requests = malloc(count * request_size);
    replies = framed ? malloc(count * reply_size) : requests;
    if (!requests || !replies) fail("out of memory");
    for (size_t m = 0; m < count; m++) {
        uint8_t *request = requests + m * request_size, *reply = replies + m * reply_size;
        uint32_t sum = 0;
        for (size_t i = 0; i < n; i++) {
            state = state * 6364136223846793005ull + 1442695040888963407ull;
            sum += request[head + i] = reply[head + i] = state >> 56;
        }
        if (!framed) continue;
        memcpy(request, &(uint32_t){htonl(n)}, 4);
        memcpy(reply, &(uint32_t){htonl(n + 4)}, 4);
        memcpy(reply + 4 + n, &(uint32_t){htonl(sum)}, 4);
    }
}

static struct io_uring_sqe *get_sqe(struct conn *c, bool is_send) {
    struct io_uring_sqe *s;
    while (!(s = io_uring_get_sqe(&ring))) io_uring_submit(&ring);
    s->user_data = (uint64_t)(c - conns) << 1 | is_send;
    return s;
}

static void start_recv(struct conn *c) {
    struct io_uring_sqe *s = get_sqe(c, false);
    if (churn) io_uring_prep_recv(s, c->fd, NULL, 0, 0);
    else io_uring_prep_recv_multishot(s, c - conns, NULL, 0, 0);
    s->flags |= IOSQE_BUFFER_SELECT | (churn ? 0 : IOSQE_FIXED_FILE);
    s->buf_group = 0;
}

static void start_send(struct conn *c) {
    if (c->sending || c->sent == c->issued) return;
    struct io_uring_sqe *s = get_sqe(c, true);
    const uint8_t *p = requests + variant(c, c->sent) * request_size;
    io_uring_prep_send(s, churn ? c->fd : c - conns, p + c->send_at, request_batch - c->send_at,
                       MSG_NOSIGNAL);
    if (!churn) s->flags |= IOSQE_FIXED_FILE;
    c->sending = true;
}

static void issue(struct conn *c, uint64_t began) {
    if (c->issued - c->done == MAX_WINDOW)
        fail("the server is %d batches behind the schedule", MAX_WINDOW);
    c->began[c->issued++ % MAX_WINDOW] = began;
    in_flight++;
    start_send(c);
}

/* Connections end with a reset: TIME_WAIT would use up the local ports within a second. */
static void open_and_issue(struct conn *c) {
    struct sockaddr_in a = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    uint64_t began = clock_ns();
    int fd = c->fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd < 0) fail("socket: %s", strerror(errno));
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    if (!churn) setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (connect(fd, (struct sockaddr *)&a, sizeof a)) fail("connect: %s", strerror(errno));
    if (!churn && io_uring_register_files_update(&ring, c - conns, &fd, 1) != 1)
        fail("cannot register a socket");
    issue(c, began);
    start_recv(c);
    if (churn) io_uring_submit(&ring); /* the request follows the connect at once */
}

static void give_back(unsigned id) {
    io_uring_buf_ring_add(free_buffers, buffers + id * buffer_size, buffer_size, id, BUFFERS - 1,
                          0);
    io_uring_buf_ring_advance(free_buffers, 1);
}

static void verify(struct conn *c, const uint8_t *p, size_t n) {
    while (n) {
        if (c->done == c->issued)
            fail("connection %td: %zu bytes that nobody asked for", c - conns, n);
        size_t take = n < reply_batch - c->recv_at ? n : reply_batch - c->recv_at;
        if (memcmp(p, replies + variant(c, c->done) * reply_size + c->recv_at, take))
            fail("connection %td, batch %u: MISMATCH within bytes %u..%zu", c - conns, c->done,
                 c->recv_at, c->recv_at + take);
        p += take;
        n -= take;
        if ((c->recv_at += take) < reply_batch) break;
        c->recv_at = 0;
        last_reply = now = clock_ns();
        record(now - c->began[c->done++ % MAX_WINDOW]);
        batches++;
        in_flight--;
        if (refill && !churn) issue(c, now);
    }
}

static void on_completion(const struct io_uring_cqe *e) {
    struct conn *c = &conns[e->user_data >> 1];
    if (e->user_data & 1) {
        if (e->res <= 0) fail("send: %s", strerror(-e->res));
        if ((c->send_at += e->res) == request_batch) c->send_at = 0, c->sent++;
        c->sending = false;
        start_send(c);
        return;
    }
    if (e->res > 0) {
        unsigned id = e->flags >> IORING_CQE_BUFFER_SHIFT;
        verify(c, buffers + id * buffer_size, e->res);
        give_back(id);
    } else if (e->res != -ENOBUFS) {
        fail("connection %td: %s", c - conns, e->res ? strerror(-e->res) : "closed by the server");
    }
    if (churn && c->done == c->issued) {
        close(c->fd);
        if (refill) open_and_issue(c);
    } else if (!(e->flags & IORING_CQE_F_MORE)) {
        start_recv(c);
    }
}

/* One turn of the loop; returns by `deadline` if nothing happens. */
static void turn(uint64_t deadline) {
    struct io_uring_cqe *e;
    unsigned head, seen = 0;
    now = clock_ns();
    if (sleeps) {
        uint64_t ns = deadline > now ? deadline - now : 0;
        struct __kernel_timespec t = {ns / 1000000000, ns % 1000000000};
        io_uring_submit_and_wait_timeout(&ring, &e, 1, &t, NULL);
    } else {
        if (!io_uring_sq_ready(&ring) && !io_uring_cq_ready(&ring)) {
            uint64_t from = now;
            while (!(IO_URING_READ_ONCE(*ring.sq.kflags) &
                     (IORING_SQ_TASKRUN | IORING_SQ_CQ_OVERFLOW)) &&
                   now < deadline)
                now = clock_ns();
            polled += now - from;
            if (now >= deadline && now != from) return;
        }
        io_uring_submit_and_get_events(&ring);
    }
    io_uring_for_each_cqe(&ring, head, e) on_completion(e), seen++;
    io_uring_cq_advance(&ring, seen);
    now = clock_ns();
}

static void drain(void) {
    for (last_reply = clock_ns(); in_flight; turn(now + 100000000))
        if (clock_ns() - last_reply > 5000000000ull)
            fail("no reply for 5 s; %lu batches are missing", in_flight);
}

static void run_for(double duration) {
    static uint64_t origin, tick;
    uint64_t end = (now = clock_ns()) + duration * 1e9;
    if (!origin) origin = now;
    while (now < end) {
        uint64_t due = end;
        while (rate && (due = origin + (uint64_t)(tick * 1e9 / (rate * nconns))) <= now)
            issue(&conns[tick++ % (size_t)nconns], due);
        turn(due < end ? due : end);
    }
}

static void add_schedstat(const char *path, uint64_t *cpu, uint64_t *waited) {
    uint64_t a, b;
    FILE *f = fopen(path, "r");
    if (!f) return;
    if (fscanf(f, "%lu %lu", &a, &b) == 2) *cpu += a, *waited += b;
    fclose(f);
}

static struct sample take_sample(void) {
    struct sample s = {.at = clock_ns(), .polled = polled, .batches = batches};
    char text[1024];
    glob_t tasks;
    add_schedstat("/proc/self/schedstat", &(uint64_t){0}, &s.own_waited);
    if (!pid) return s;
    snprintf(text, sizeof text, "/proc/%d/task/*/schedstat", (int)pid);
    if (glob(text, GLOB_NOSORT, NULL, &tasks)) fail("cannot read %s", text);
    for (size_t i = 0; i < tasks.gl_pathc; i++) add_schedstat(tasks.gl_pathv[i], &s.cpu, &s.waited);
    globfree(&tasks);
    snprintf(text, sizeof text, "/proc/%d/stat", (int)pid);
    FILE *f = fopen(text, "r");
    if (!f || !fgets(text, sizeof text, f) ||
        sscanf(strrchr(text, ')'), ") %*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %lu %lu", &s.user,
               &s.sys) != 2)
        fail("cannot read the server's stat file");
    fclose(f);
    if (!(f = fopen("/proc/stat", "r"))) fail("cannot read /proc/stat");
    if (fgets(text, sizeof text, f)) sscanf(text, "cpu %*u %*u %*u %*u %*u %*u %*u %lu", &s.stolen);
    char name[16];
    int length = snprintf(name, sizeof name, "cpu%d ", (int)core);
    while (fgets(text, sizeof text, f) && strncmp(text, name, length)) {}
    sscanf(text, "%*s %*u %*u %*u %lu", &s.core_idle);
    fclose(f);
    return s;
}

static long server_kib(const char *file, const char *key) {
    char line[256];
    long value = 0;
    snprintf(line, sizeof line, "/proc/%d/%s", (int)pid, file);
    FILE *f = fopen(line, "r");
    if (!f) return 0;
    while (fgets(line, sizeof line, f))
        if (!strncmp(line, key, strlen(key))) value = atol(line + strlen(key));
    fclose(f);
    return value;
}

static void parse_arguments(int argc, char **argv) {
    const struct {
        const char *name;
        double *value;
    } known[] = {{"port=", &port},       {"pid=", &pid},       {"core=", &core},
                 {"framed=", &framed},   {"conns=", &nconns},  {"size=", &size},
                 {"depth=", &depth},     {"window=", &window}, {"rate=", &rate},
                 {"churn=", &churn},     {"idle=", &idle},     {"sleep=", &sleeps},
                 {"seconds=", &seconds}, {"warmup=", &warmup}, {NULL, NULL}};
    for (int i = 1; i < argc; i++) {
        int k = 0;
        while (known[k].name && strncmp(argv[i], known[k].name, strlen(known[k].name))) k++;
        if (!known[k].name) fail("unknown argument %s\n%s", argv[i], usage);
        *known[k].value = atof(argv[i] + strlen(known[k].name));
    }
    if (port < 1 || port > 65535 || nconns < 1 || size < !framed || depth < 1 || window < 1 ||
        window > MAX_WINDOW || !!rate + !!churn + !!idle > 1)
        fail("bad arguments\n%s", usage);
}

static void setup_ring(void) {
    struct io_uring_params p = {.cq_entries = 16384,
                                .flags = IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL |
                                         IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN |
                                         IORING_SETUP_TASKRUN_FLAG};
    int err = io_uring_queue_init_params(1024, &ring, &p);
    if (!err) err = io_uring_register_files_sparse(&ring, nconns);
    if (!err) free_buffers = io_uring_setup_buf_ring(&ring, BUFFERS, 0, 0, &err);
    if (err) fail("io_uring: %s", strerror(-err));
    io_uring_register_ring_fd(&ring);
    buffer_size = reply_batch < 65536 ? (reply_batch + 64) / 64 * 64 : 65536;
    if (!(buffers = aligned_alloc(64, BUFFERS * buffer_size))) fail("out of memory");
    for (unsigned id = 0; id < BUFFERS; id++) give_back(id);
}

int main(int argc, char **argv) {
    parse_arguments(argc, argv);
    build_messages();
    setup_ring();
    int n = nconns;
    if (!(conns = calloc(n, sizeof *conns))) fail("out of memory");
    long rss_before = server_kib("smaps_rollup", "Rss:");

    /* Every connection does one batch first; in groups, so that no listen queue overflows. */
    for (int i = 0; i < n; i++) {
        open_and_issue(&conns[i]);
        if ((i + 1) % CONNECT_GROUP == 0 || i + 1 == n) drain();
    }
    refill = !rate && !idle;
    for (int i = 0; refill && i < n; i++) {
        if (churn) open_and_issue(&conns[i]);
        else
            for (int w = 0; w < window; w++) issue(&conns[i], clock_ns());
    }
    run_for(warmup);
    memset(histogram, 0, sizeof histogram);
    struct sample a = take_sample();
    run_for(seconds);
    struct sample b = take_sample();
    double p50 = percentile_us(0.5), p99 = percentile_us(0.99), elapsed = b.at - a.at;
    double ticks = elapsed / 1e9 * sysconf(_SC_CLK_TCK);
    refill = false;
    drain();
    if (!idle && b.batches == a.batches) fail("no reply within the timed window");

    printf("{\"seconds\": %.6f, \"requests\": %.0f, \"p50_us\": %.2f, \"p99_us\": %.2f, "
           "\"server_cpu_ns\": %lu, "
           "\"server_user_ticks\": %lu, \"server_sys_ticks\": %lu, \"server_waited\": %.4f, "
           "\"generator_waited\": %.4f, "
           "\"core_idle\": %.4f, \"stolen\": %.4f, \"generator_busy\": %.4f, "
           "\"rss_before_kib\": %ld, \"rss_after_kib\": %ld, \"rss_peak_kib\": %ld}\n",
           elapsed / 1e9, (b.batches - a.batches) * depth, p50, p99, b.cpu - a.cpu, b.user - a.user,
           b.sys - a.sys, (b.waited - a.waited) / elapsed, (b.own_waited - a.own_waited) / elapsed,
           (b.core_idle - a.core_idle) / ticks, (b.stolen - a.stolen) / ticks,
           1 - (b.polled - a.polled) / elapsed, rss_before, server_kib("smaps_rollup", "Rss:"),
           server_kib("status", "VmHWM:"));

    /* Close the sockets now: left to ring teardown, that work would fall into the next run. */
    for (int i = 0; !churn && i < n; i++) {
        shutdown(conns[i].fd,
                 SHUT_RD); /* ends the multishot recv; cancelling them all is quadratic */
        io_uring_get_events(&ring);
        io_uring_cq_advance(&ring, io_uring_cq_ready(&ring));
    }
    io_uring_unregister_files(&ring);
    return 0;
}
