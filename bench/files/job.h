/* Each program takes OPERATION SIZE COUNT TASKS PATH [SECOND_PATH], does the operation COUNT times
 * with SIZE bytes, and prints the nanoseconds that it took. run.py says what the operations are. */
#ifndef BENCH_FILES_JOB_H
#define BENCH_FILES_JOB_H

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MIB = 1024 * 1024, FILE_SIZE = 64 * MIB, TASKS_MAX = 32 };

enum operation { READ, WRITE, SYNC, STAT, OPEN, SCAN, APPEND, PRINT, LINES, COPY, RELAY };

/* The connected sockets of RELAY. */
enum { SOURCE = 100, SINK = 101 };

static struct {
    enum operation operation;
    int size, count, tasks;
    const char *path, *second_path;
} job;

static char bytes[MIB];

static inline int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline int number(const char *text) { return (int)strtol(text, NULL, 10); }

/* Returns the time at which the job starts. */
static inline int64_t start_job(int argc, char **argv) {
    static const char *const names[] = {"read",   "write", "sync",  "stat", "open", "scan",
                                        "append", "print", "lines", "copy", "relay"};
    if (argc < 6) exit(2);
    while (strcmp(argv[1], names[job.operation]) != 0)
        if (job.operation++ == RELAY) exit(2);
    job.size = number(argv[2]);
    job.count = number(argv[3]);
    job.tasks = number(argv[4]);
    job.path = argv[5];
    job.second_path = argv[6];
    memset(bytes, 'x', sizeof bytes);
    return nanoseconds();
}

static inline int end_job(int64_t started) {
    return printf("%lld\n", (long long)(nanoseconds() - started)) < 0;
}

static inline int64_t job_size(void) { return (int64_t)job.size * job.count; }

/* Visits each block once, in an order that defeats read-ahead. */
static inline off_t offset_of(int step) {
    return (off_t)(step * 7919L % (FILE_SIZE / job.size)) * job.size;
}

static inline void require(int condition) {
    if (condition) return;
    (void)fputs("the job failed\n", stderr);
    exit(1);
}

#endif
