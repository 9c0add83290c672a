/* How many cores the process may use, and a fence on all of them. */
#define _GNU_SOURCE
#include "platform/threads.h"

#include <coax/threads.h>

#include <limits.h>
#include <linux/membarrier.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CPUS_MAX = 8192 };

static long cores_by_affinity(void) {
    cpu_set_t sets[CPUS_MAX / CPU_SETSIZE];
    if (sched_getaffinity(getpid(), sizeof sets, sets)) return sysconf(_SC_NPROCESSORS_ONLN);
    return CPU_COUNT_S(sizeof sets, sets);
}

/* The file's first or second word as a number, or 0. */
static long read_number(const char *root, const char *group, const char *name, bool is_second) {
    char text[PATH_MAX];
    if (snprintf(text, sizeof text, "%s%s/%s", root, group, name) >= (int)sizeof text) return 0;
    FILE *file = fopen(text, "re");
    if (!file) return 0;
    const char *word = fgets(text, sizeof text, file);
    (void)fclose(file);
    if (word && is_second) word = strchr(word, ' ');
    return word ? strtol(word, NULL, 10) : 0;
}

/* A group is held to its ancestors' limits too. A container may see only the top of its path. */
static long cores_of_group(const char *root, char *group, bool is_version_2) {
    long cores = LONG_MAX;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        long quota = read_number(root, group, is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
        long period =
            read_number(root, group, is_version_2 ? "cpu.max" : "cpu.cfs_period_us", is_version_2);
        if (quota > 0 && period > 0 && (quota - 1) / period < cores)
            cores = (quota - 1) / period + 1;
    }
    return cores;
}

long coax__cores_by_control_group(const char *membership, const char *root) {
    FILE *file = fopen(membership, "re");
    if (!file) return LONG_MAX;
    long cores = LONG_MAX;
    /* ID:CONTROLLERS:PATH, with no controllers in version 2 */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        char *group = strsep(&rest, "\n");
        if (!group) continue;
        bool is_version_2 = !*controllers;
        bool limits_cpu = is_version_2;
        while (!limits_cpu && controllers) limits_cpu = !strcmp(strsep(&controllers, ","), "cpu");
        char mount[PATH_MAX];
        (void)snprintf(mount, sizeof mount, "%s%s", root, is_version_2 ? "" : "/cpu");
        long limit = limits_cpu ? cores_of_group(mount, group, is_version_2) : LONG_MAX;
        if (limit < cores) cores = limit;
    }
    (void)fclose(file);
    return cores;
}

int coax_usable_cores(void) {
    long cores = cores_by_affinity();
    long limit = coax__cores_by_control_group("/proc/self/cgroup", "/sys/fs/cgroup");
    if (limit < cores) cores = limit;
    return cores > 1 ? (int)cores : 1;
}

void coax__enable_remote_fence(void) {
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
}

bool coax__remote_fence(void) {
    return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}
