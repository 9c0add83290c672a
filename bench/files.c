/* Times coax's file calls against the plain blocking ones, side by side.
 *
 *     build/bench/files [FOLDER [WORKLOAD]]     COAX_BACKEND picks the back end */
#define _GNU_SOURCE
#include <coax.h>

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { KIB = 1024, MIB = 1024 * KIB, FILE_SIZE = 64 * MIB, ROUNDS = 3 };

enum operation { READ, WRITE, SYNC, STAT, OPEN, STREAM_READ, STREAM_WRITE, ADOPTED_WRITE };

static const struct workload {
    const char *name;
    enum operation operation;
    int size, count, tasks;
    bool is_uncached;
} workloads[] = {
    {"read 4K cached", READ, 4 * KIB, 16000, 1, false},
    {"read 1M cached", READ, MIB, 64, 1, false},
    {"read 4K uncached", READ, 4 * KIB, 512, 1, true},
    {"read 4K uncached, 32 tasks", READ, 4 * KIB, 2048, 32, true},
    {"read 1M uncached", READ, MIB, 32, 1, true},
    {"write 4K", WRITE, 4 * KIB, 4096, 1, false},
    {"write 4K, 32 tasks", WRITE, 4 * KIB, 4096, 32, false},
    {"write 1M", WRITE, MIB, 32, 1, false},
    {"write 4K and sync", SYNC, 4 * KIB, 32, 1, false},
    {"stat", STAT, 1, 4096, 1, false},
    {"open and close", OPEN, 1, 2048, 1, false},
    {"stream, read 64K cached", STREAM_READ, 64 * KIB, 1024, 1, false},
    {"stream, read 64K uncached", STREAM_READ, 64 * KIB, 512, 1, true},
    {"stream, write 64", STREAM_WRITE, 64, 20000, 1, false},
    {"stream, write 1M", STREAM_WRITE, MIB, 32, 1, false},
    {"adopted stream, write 64", ADOPTED_WRITE, 64, 4096, 1, false},
};

static char path[4096];
static char bytes[MIB];

/* Visits each block once, in an order that defeats read-ahead. */
static off_t offset_of(const struct workload *work, int i) {
    return (off_t)(i * 7919L % (FILE_SIZE / work->size)) * work->size;
}

static bool step_plainly(const struct workload *work, int file, int i) {
    struct stat status;
    switch (work->operation) {
    case READ: return pread(file, bytes, work->size, offset_of(work, i)) == work->size;
    case WRITE: return pwrite(file, bytes, work->size, offset_of(work, i)) == work->size;
    case SYNC: return pwrite(file, bytes, work->size, offset_of(work, i)) > 0 && !fsync(file);
    case STAT: return !stat(path, &status);
    case OPEN: return !close(open(path, O_RDONLY));
    case STREAM_READ: return read(file, bytes, work->size) == work->size;
    default: return write(file, bytes, work->size) == work->size;
    }
}

static co_async int run_plainly(const struct workload *work) {
    int file = open(path, O_RDWR);
    if (file < 0) return -errno;
    co_defer close(file);
    for (int i = 0; i < work->count; i++)
        if (!step_plainly(work, file, i)) return -EIO;
    return 0;
}

static co_async int step(const struct workload *work, coax_file *file, char *buffer, int i) {
    coax_file_status status;
    coax_file *other;
    switch (work->operation) {
    case READ:
        co_try co_await coax_file_read(file, buffer, work->size, offset_of(work, i));
        return 0;
    case STAT: return co_await coax_stat(&status, path);
    case OPEN:
        co_try co_await coax_file_open(&other, path, O_RDONLY, 0);
        return co_await coax_file_close(other);
    default:
        co_try co_await coax_file_write(file, buffer, work->size, offset_of(work, i));
        return work->operation == SYNC ? co_await coax_file_sync(file) : 0;
    }
}

static co_async int run_task(const struct workload *work, coax_file *file, int task) {
    for (int i = task; i < work->count; i += work->tasks)
        co_try co_await step(work, file, bytes + task * work->size, i);
    return 0;
}

static co_async int run_stream(const struct workload *work) {
    coax_stream *stream;
    if (work->operation == ADOPTED_WRITE) co_try coax_adopt(&stream, open(path, O_RDWR));
    else co_try co_await coax_file_open_stream(&stream, path, O_RDWR, 0);
    co_defer co_await coax_close(stream);
    for (int i = 0; i < work->count; i++) {
        if (work->operation != STREAM_READ) co_try co_await coax_write(stream, bytes, work->size);
        else co_try co_await coax_read_exactly(stream, bytes, work->size);
    }
    return co_await coax_flush(stream);
}

static co_async int run_with_coax(const struct workload *work) {
    if (work->operation >= STREAM_READ) return co_await run_stream(work);
    coax_file *file;
    co_try co_await coax_file_open(&file, path, O_RDWR, 0);
    co_defer co_await coax_file_close(file);
    co_scope {
        for (int task = 0; task < work->tasks; task++) co_try co_spawn run_task(work, file, task);
    }
    return 0;
}

/* Microseconds for each operation, the best of the rounds. */
struct timing {
    double wall, cpu;
};

static co_async int time_once(co_async int (*run)(const struct workload *),
                              const struct workload *work, int file, struct timing *best) {
    fsync(file);
    if (work->is_uncached) posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    else
        for (off_t at = 0; pread(file, bytes, MIB, at) > 0;) at += MIB;
    int64_t began = coax_now();
    clock_t cpu_began = clock();
    co_try co_await run(work);
    struct timing timing = {(double)(coax_now() - began) / COAX_MICROSECOND / work->count,
                            (double)(clock() - cpu_began) * 1e6 / CLOCKS_PER_SEC / work->count};
    if (!best->wall || timing.wall < best->wall) *best = timing;
    return 0;
}

co_async int main(int argc, char **argv) {
    (void)snprintf(path, sizeof path, "%s/coax-bench-XXXXXX", argc > 1 ? argv[1] : "/var/tmp");
    int file = mkstemp(path);
    if (file < 0) return -errno;
    co_defer unlink(path);
    for (int i = 0; i < FILE_SIZE / MIB; i++)
        if (write(file, bytes, MIB) != MIB) return -ENOSPC;

    printf("%-28s %19s %19s  coax/plain\n", coax_backend(), "plain us (CPU)", "coax us (CPU)");
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++) {
        const struct workload *work = &workloads[i];
        if (argc > 2 && !strstr(work->name, argv[2])) continue;
        struct timing plain = {0}, coax = {0};
        for (int round = 0; round < ROUNDS; round++) {
            co_try co_await time_once(run_plainly, work, file, &plain);
            co_try co_await time_once(run_with_coax, work, file, &coax);
        }
        printf("%-28s %9.2f (%7.2f) %9.2f (%7.2f)  %.2f\n", work->name, plain.wall, plain.cpu,
               coax.wall, coax.cpu, coax.wall / plain.wall);
    }
    return 0;
}
