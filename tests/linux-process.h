#ifndef COAX_TESTS_LINUX_PROCESS_H
#define COAX_TESTS_LINUX_PROCESS_H

#include "check.h"

#include <coax/clock.h>

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static inline int count_entries(const char *path) {
    DIR *folder = opendir(path);
    CHECK(folder);
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static inline int count_descriptors(void) { return count_entries("/proc/self/fd"); }

static inline int is_inherited(int descriptor) {
    return !(fcntl(descriptor, F_GETFD) & FD_CLOEXEC);
}

/* An error that a read took for the end of the stream. Linux hides none. */
static inline int hidden_error(int descriptor) {
    (void)descriptor;
    return 0;
}

/* Divides the rounds of a test in which threads wake each other. */
enum { WAKE_COST = 1 };

/* A socket reports buffers this many times as large as were asked for. */
enum { KERNEL_BUFFER_FACTOR = 2 };

static inline int count_threads(void) { return count_entries("/proc/self/task") - 2; }

static inline long resident_bytes(void) {
    char line[100];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    return strtol(strchr(line, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* Of this thread. */
static inline int64_t cpu_time(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * COAX_SECOND + time.tv_nsec;
}

static inline void fail_after_seconds(unsigned seconds) { alarm(seconds); }

/* Runs a function in a new process, before this one has begun any I/O. Returns its wait status. */
static inline int in_child(void (*function)(void)) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        function();
        exit(0);
    }
    int status;
    CHECK_EQ(child, waitpid(child, &status, 0));
    if (WIFEXITED(status) && WEXITSTATUS(status) == 77) exit(77);
    return status;
}

#endif
