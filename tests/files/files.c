/* Files and file streams: results, errors, cancellation, and a slow disk that must not stall the
 * loop. One program, to spare compilations. */
#include "io/support.h"
#include "io/sweep.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>

static const char name[] = "a file, naïve.txt";

/* A disk that answers only once the loop has shown that it is still running */

static atomic_bool is_disk_slow;
static atomic_int ticks, slow_calls;

static void wait_for_disk(void) {
    if (!is_disk_slow) return;
    for (int before = ticks; ticks < before + 2;) usleep(200);
    slow_calls++;
}

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
ssize_t preadv64v2(int file, const struct iovec *parts, int count, off64_t offset, int flags) {
    if (is_disk_slow && flags & RWF_NOWAIT) return errno = EOPNOTSUPP, -1;
    wait_for_disk();
    return REAL(preadv64v2)(file, parts, count, offset, flags);
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset) {
    wait_for_disk();
    return REAL(pwrite64)(file, bytes, size < MIB ? size : MIB - 1, offset);
}

ssize_t write(int file, const void *bytes, size_t size) {
    struct stat status;
    if (!fstat(file, &status) && S_ISREG(status.st_mode) && file > STDERR_FILENO) wait_for_disk();
    return REAL(write)(file, bytes, size);
}

int fsync(int file) {
    wait_for_disk();
    return REAL(fsync)(file);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static co_async void tick(void) {
    while (!co_await coax_sleep(MS / 4)) ticks++;
}

/* Helpers */

static void create(const void *bytes, size_t size) {
    FILE *file = fopen(name, "w");
    CHECK(file && fwrite(bytes, 1, size, file) == size && !fclose(file));
}

static const char *contents(void) {
    static char text[4 * MIB];
    FILE *file = fopen(name, "r");
    CHECK(file);
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return text;
}

static void evict(int descriptor, off_t from) {
    CHECK_EQ(0, fdatasync(descriptor));
    CHECK_EQ(0, posix_fadvise(descriptor, from, 0, POSIX_FADV_DONTNEED));
}

static co_async coax_file *opened(int flags) {
    coax_file *file;
    CHECK_EQ(0, co_await coax_file_open(&file, name, flags, 0600));
    return file;
}

static co_async coax_stream *streamed(int flags) {
    coax_stream *stream;
    CHECK_EQ(0, co_await coax_file_open_stream(&stream, name, flags, 0600));
    return stream;
}

static char buffer[4 * MIB];

/* Files */

static co_async void round_trip(void) {
    enum { SIZE = 3 * MIB + 17 };
    coax_file *file = co_await opened(O_RDWR | O_CREAT | O_EXCL);
    CHECK(fcntl(coax_file_descriptor(file), F_GETFD) & FD_CLOEXEC);
    CHECK_EQ(0, co_await coax_file_write(file, pattern() + 5, SIZE - 5, 5));
    CHECK_EQ(0, co_await coax_file_write(file, pattern(), 5, 0));
    CHECK_EQ(0, co_await coax_file_sync(file));
    for (off_t cached = SIZE; cached >= 0; cached -= SIZE / 2) {
        evict(coax_file_descriptor(file), cached);
        CHECK_EQ(SIZE - 3, co_await coax_file_read(file, buffer, sizeof buffer, 3));
        CHECK(is_pattern(buffer, 3, SIZE - 3));
    }
    CHECK_EQ(0, co_await coax_file_read(file, buffer, 1, SIZE));
    CHECK_EQ(0, co_await coax_file_read(file, buffer, 0, 0));

    uint64_t far = 5ULL << 30;
    CHECK_EQ(0, co_await coax_file_write(file, "x", 1, far));
    CHECK_EQ(2, co_await coax_file_read(file, buffer, 10, far - 1));
    CHECK(!memcmp(buffer, "\0x", 2));
    coax_file_status by_name, by_file;
    CHECK_EQ(0, co_await coax_stat(&by_name, name));
    CHECK_EQ(0, co_await coax_file_stat(file, &by_file));
    CHECK_EQ(far + 1, by_name.size);
    CHECK_EQ(S_IFREG | 0600, by_file.mode);
    CHECK_EQ(by_name.modified_ns, by_file.modified_ns);
    CHECK(llabs(by_file.modified_ns / COAX_SECOND - time(NULL)) < 600);
    CHECK_EQ(0, co_await coax_file_close(file));
}

static co_async void errors(void) {
    coax_file *file;
    coax_stream *stream;
    coax_file_status status;
    CHECK_EQ(-ENOENT, co_await coax_file_open(&file, "missing", O_RDONLY, 0));
    CHECK(!file);
    CHECK_EQ(0, co_await coax_file_close(file));
    CHECK_EQ(-ENOENT, co_await coax_stat(&status, ""));
    CHECK_EQ(-EISDIR, co_await coax_file_open_stream(&stream, ".", O_RDONLY, 0));
    file = co_await opened(O_RDONLY);
    CHECK_EQ(-EBADF, co_await coax_file_write(file, "x", 1, 0));
    CHECK_EQ(-EINVAL, co_await coax_file_read(file, buffer, 1, UINT64_MAX));
    CHECK_EQ(0, co_await coax_file_close(file));

    /* A full disk, as near as one process can have it. */
    struct rlimit limit;
    CHECK_EQ(0, getrlimit(RLIMIT_FSIZE, &limit));
    signal(SIGXFSZ, SIG_IGN);
    file = co_await opened(O_WRONLY | O_TRUNC);
    stream = co_await streamed(O_WRONLY);
    CHECK_EQ(0, setrlimit(RLIMIT_FSIZE, &(struct rlimit){10, limit.rlim_max}));
    int written = co_await coax_file_write(file, pattern(), 20, 0);
    (void)co_await coax_write(stream, pattern(), 20);
    int closed = co_await coax_close(stream);
    CHECK_EQ(0, setrlimit(RLIMIT_FSIZE, &limit));
    CHECK_EQ(-EFBIG, written);
    CHECK_EQ(-EFBIG, closed);
    CHECK_EQ(0, co_await coax_file_close(file));
}

/* Such files refuse RWF_NOWAIT, and have a size of 0. */
static co_async void file_of_the_kernel(void) {
    coax_file *file;
    CHECK_EQ(0, co_await coax_file_open(&file, "/proc/self/status", O_RDONLY, 0));
    CHECK(co_await coax_file_read(file, buffer, sizeof buffer, 0) > 100);
    CHECK(!memcmp(buffer, "Name:", 5));
    CHECK_EQ(0, co_await coax_file_close(file));
}

static co_async void read_block(coax_file *file, size_t offset) {
    CHECK_EQ(KIB, co_await coax_file_read(file, buffer + offset, KIB, offset));
}

/* More than the ring has room for. */
static co_async void close_waits_for_many_reads(void) {
    create(pattern(), sizeof buffer);
    coax_file *file = co_await opened(O_RDONLY);
    evict(coax_file_descriptor(file), 0);
    memset(buffer, 0, sizeof buffer);
    co_scope {
        for (size_t end = sizeof buffer; end; end -= KIB) co_spawn read_block(file, end - KIB);
        CHECK_EQ(0, co_await coax_file_close(file));
        CHECK(is_pattern(buffer, 0, sizeof buffer));
    }
}

/* Cancellation */

static co_async int write_and_read(size_t size, int *steps) {
    coax_file *file;
    co_try co_await coax_file_open(&file, name, O_RDWR, 0);
    co_defer co_await coax_file_close(file);
    co_try co_await coax_file_write(file, pattern(), size, 0);
    ++*steps;
    evict(coax_file_descriptor(file), 0);
    CHECK_EQ(size, co_try co_await coax_file_read(file, buffer, size, 0));
    CHECK(is_pattern(buffer, 0, size));
    return 0;
}

/* ASan cannot see the kernel write, so the buffer is watched instead. */
static co_async void cancelled_calls_let_go(coax_sweep *sweep) {
    enum { SIZE = MIB + 1 };
    create("", 0);
    int result, steps = 0;
    co_await coax_sweep_run(sweep, co_task(result = write_and_read(SIZE, &steps)));
    CHECK(result == 0 || result == -ECANCELED);
    memset(buffer, 'x', SIZE);
    CHECK_EQ(0, co_await coax_sleep(MS));
    CHECK(buffer[0] == 'x' && !memcmp(buffer, buffer + 1, SIZE - 1));
    coax_file_status status;
    CHECK_EQ(0, co_await coax_stat(&status, name));
    CHECK_EQ(steps * SIZE, status.size);
}

static co_async int read_on(coax_stream *stream, size_t *offset) {
    for (ptrdiff_t size; (size = co_try co_await coax_read(stream, buffer, 100 * KIB));) {
        CHECK(is_pattern(buffer, *offset, (size_t)size));
        *offset += (size_t)size;
    }
    return 0;
}

static co_async void cancelled_stream_loses_nothing(coax_sweep *sweep) {
    enum { SIZE = 250 * KIB };
    create(pattern(), SIZE);
    coax_stream *stream = co_await streamed(O_RDONLY);
    evict(coax_descriptor(stream), 0);
    size_t offset = 0;
    int result;
    co_await coax_sweep_run(sweep, co_task(result = read_on(stream, &offset)));
    CHECK(result == 0 || result == -ECANCELED);
    co_await expect_pattern(stream, offset, SIZE);
    CHECK_EQ(0, co_await coax_close(stream));
}

/* Streams */

static co_async void lines_in_and_out(void) {
    enum { LINES = 20000 };
    char text[32];
    coax_stream *stream = co_await streamed(O_WRONLY | O_TRUNC);
    for (int i = 0; i < LINES; i++)
        CHECK_EQ(0, co_await coax_write(stream, text, sprintf(text, "line %d\r\n", i)));
    CHECK_EQ(0, co_await coax_close(stream));
    stream = co_await streamed(O_RDONLY);
    evict(coax_descriptor(stream), 0);
    coax_view line;
    for (int i = 0; i < LINES; i++) {
        CHECK(co_await coax_read_line(stream, &line) > 0);
        sprintf(text, "line %d", i);
        CHECK(holds(line, text));
    }
    CHECK_EQ(0, co_await coax_read_line(stream, &line));
    CHECK_EQ(0, co_await coax_close(stream));
}

/* A long write is made from the writer's own bytes, which it may change as soon as it returns. */
static co_async void long_writes_keep_their_order(void) {
    static const size_t sizes[] = {5, 64 * KIB, 64 * KIB + 1, 1, 200 * KIB, 3 * MIB};
    coax_stream *stream = co_await streamed(O_WRONLY | O_TRUNC);
    size_t done = 0;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; done += sizes[i++] + 3) {
        memcpy(buffer, pattern() + done, sizes[i]);
        coax_view parts[] = {{buffer, sizes[i]}, {pattern() + done + sizes[i], 3}};
        CHECK_EQ(0, co_await coax_writev(stream, parts, 2));
        memset(buffer, 0, sizes[i]);
    }
    CHECK_EQ(0, co_await coax_close(stream));
    CHECK(is_pattern(contents(), 0, done));
}

/* The disk answers only after the close has begun. */
static co_async void close_waits_for_a_long_write(void) {
    coax_stream *stream = co_await streamed(O_WRONLY | O_TRUNC);
    int written;
    is_disk_slow = true;
    co_scope {
        written = co_spawn coax_write(stream, pattern(), MIB);
        CHECK_EQ(0, coax_send(stream, pattern() + MIB, 10));
        co_spawn tick();
        CHECK_EQ(0, co_await coax_close(stream));
        coax_cancel(co_this_scope);
    }
    is_disk_slow = false;
    CHECK_EQ(-EBADF, written);
    CHECK(is_pattern(contents(), 0, MIB + 10));
}

static co_async void named_pipe(void) {
    CHECK_EQ(0, mkfifo("pipe", 0600));
    co_defer unlink("pipe");
    coax_stream *reader, *writer;
    int result;
    CHECK_EQ(-ENXIO, co_await coax_file_open_stream(&writer, "pipe", O_WRONLY, 0));
    co_timeout (10 * MS) { result = co_await coax_file_open_stream(&reader, "pipe", O_RDONLY, 0); }
    CHECK_EQ(-ETIMEDOUT, result);
    co_scope {
        result = co_spawn coax_file_open_stream(&reader, "pipe", O_RDONLY, 0);
        while (co_await coax_file_open_stream(&writer, "pipe", O_WRONLY, 0)) co_await settle();
        co_await say(writer, "hello");
    }
    CHECK_EQ(0, result);
    co_await hear(reader, "hello");
    co_await close_pair((struct pair){reader, writer});
}

/* A call that the loop made itself would wait for ever. */
static co_async void slow_disk(void) {
    coax_file *file = co_await opened(O_RDWR | O_TRUNC);
    coax_stream *stream = adopted(open(name, O_RDWR));
    struct pair pair = co_await open_pair(UNIX);
    co_race (NULL) {
        co_spawn tick();
        is_disk_slow = true;
        CHECK_EQ(0, co_await coax_file_write(file, "abc", 3, 0));
        CHECK_EQ(0, co_await coax_file_sync(file));
        CHECK_EQ(3, co_await coax_file_read(file, buffer, 3, 0));
        co_await hear(stream, "abc");
        co_await say(stream, "def");
        CHECK_EQ(0, co_await coax_sendfile(pair.near, coax_file_descriptor(file), 1, 4));
        co_await hear(pair.far, "bcde");
        is_disk_slow = false;
        coax_cancel(co_this_scope);
    }
    CHECK_EQ(6, slow_calls);
    CHECK_TEXT("abcdef", contents());
    co_await close_pair(pair);
    CHECK_EQ(0, co_await coax_close(stream));
    CHECK_EQ(0, co_await coax_file_close(file));
}

/* Standard streams, each in a process of its own */

static void redirect(int standard, int flags) {
    int file = open(name, flags | O_CREAT, 0600);
    CHECK_EQ(standard, dup2(file, standard));
    close(file);
}

static co_async void mix_with_stdio_and_exit(void) {
    coax_stream *output = adopted(STDOUT_FILENO);
    for (int i = 0; i < 3; i++) {
        co_await say(output, "a");
        printf("b");
        fflush(stdout);
    }
    CHECK_EQ(0, coax_send(output, "c", 1));
    co_await coax_reschedule();
    memset(buffer, 'd', KIB);
    for (int i = 0; i < 3 * KIB; i++) CHECK_EQ(0, coax_send(output, buffer, KIB));
    CHECK_EQ(0, coax_send(output, "e", 1));
    exit(0);
}

static void write_redirected(void) {
    redirect(STDOUT_FILENO, O_WRONLY | O_TRUNC);
    need_backend();
    coax_run(co_task(mix_with_stdio_and_exit()));
}

static co_async void write_and_exit(void) {
    coax_stream *stream = co_await streamed(O_WRONLY | O_TRUNC);
    for (int i = 0; i < 1000; i++) co_await say(stream, "0123456789");
    exit(0);
}

static void leave_unclosed(void) { coax_run(co_task(write_and_exit())); }

static co_async void read_rest_of_input(void) {
    coax_stream *input = adopted(STDIN_FILENO);
    co_await expect_pattern(input, 7, MIB);
    CHECK_EQ(0, co_await coax_close(input));
    CHECK_EQ(MIB, lseek(STDIN_FILENO, 0, SEEK_CUR));
}

static void read_redirected(void) {
    create(pattern(), MIB);
    redirect(STDIN_FILENO, O_RDONLY);
    CHECK_EQ(7, read(STDIN_FILENO, buffer, 7));
    RUN(read_rest_of_input());
}

static co_async void no_file_no_thread(void) {
    int threads = count_entries("/proc/self/task");
    struct pair pair = co_await open_pair(TCP);
    coax_stream *nothing = adopted(open("/dev/null", O_RDWR));
    co_await say(pair.near, "hello");
    co_await hear(pair.far, "hello");
    co_await say(nothing, "hello");
    CHECK_EQ(0, co_await read_byte(nothing));
    CHECK_EQ(0, co_await coax_close(nothing));
    co_await close_pair(pair);
    CHECK_EQ(threads, count_entries("/proc/self/task"));
}

int main(void) {
    /* In the build folder, since /tmp may have no disk behind it. */
    char folder[] = "files-XXXXXX";
    CHECK(mkdtemp(folder) && !chdir(folder));

    CHECK_EQ(0, in_child(write_redirected));
    const char *text = contents();
    CHECK(!strncmp(text, "abababc", 7) && strspn(text + 7, "d") == 3 * MIB);
    CHECK_TEXT("e", text + 7 + 3 * MIB);
    CHECK_EQ(0, in_child(leave_unclosed));
    CHECK_EQ(10000, strlen(contents()));
    CHECK_EQ(0, in_child(read_redirected));
    CHECK_EQ(0, unlink(name));

    RUN(no_file_no_thread());
    RUN(round_trip());
    RUN(errors());
    RUN(file_of_the_kernel());
    RUN(close_waits_for_many_reads());
    RUN(sweep_cancellation(cancelled_calls_let_go));
    RUN(sweep_cancellation(cancelled_stream_loses_nothing));
    RUN(lines_in_and_out());
    RUN(named_pipe());
    RUN(slow_disk());
    RUN(long_writes_keep_their_order());
    RUN(close_waits_for_a_long_write());
    CHECK(!unlink(name) && !chdir("..") && !rmdir(folder));
}
